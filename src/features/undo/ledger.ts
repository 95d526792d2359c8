/** A run's change set: for each path, what it held before and what the run left. */
import { basename, resolve } from "node:path";
import { entryAt, isWithin } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { Keeper } from "./keeper.ts";
import { MEGABYTE, type UndoSettings } from "./snapshots/coverage.ts";
import { type Change, type Covered, isAsLeft, isSame } from "./snapshots/entry.ts";
import { globalPatterns, ignoreRules, rebuiltRule } from "./snapshots/ignored.ts";
import { tickMs } from "./snapshots/listing.ts";
import { look, type Seen } from "./snapshots/look.ts";
import type { KeepBy } from "./snapshots/objects.ts";
import type { Gap, GapReason } from "./snapshots/schemas.ts";
import type { RecordedChange, Snapshots } from "./snapshots/store.ts";

type Flags = Pick<RecordedChange, "isUncertain" | "isByTool" | "isOpen">;

/** Paths are absolute here, and become keys on their way into the store. Nothing is stored until `flush`. */
export class Ledger {
  readonly #startedAt = Date.now();
  readonly keeper: Keeper;
  /** Told of each change. */
  readonly listeners = new Set<(path: string, after: Covered | undefined) => void>();
  readonly #changes = new Map<string, RecordedChange | undefined>();
  /** The keys that have ever had a change, so that the store is not asked about any other. */
  readonly #keys = new Set<string>();
  readonly #changedFiles = new Set<string>();
  readonly #gaps = new Map<string, Gap>();
  /** Content from before the run that is not in the store, but may still be in the workspace under another name. */
  readonly #owed = new Set<string>();
  readonly #rebuilt = new Map<string, (path: string) => string | undefined>();
  readonly #workspaces;

  constructor(
    readonly run: Run,
    readonly snapshots: Snapshots,
    readonly settings: UndoSettings,
  ) {
    this.keeper = new Keeper(run, snapshots, settings, () => this.flush());
    this.#workspaces = workspacesOf(run.config.sandbox);
  }

  #keyOf(path: string): string {
    const root = this.run.config.workspaceRoot;
    return isWithin(path, root) ? path.slice(root.length + 1) || "." : path;
  }

  /** Why a path is not recorded, with the path or the folder above it that this is said of. */
  whyNot(path: string): Gap | undefined {
    const { config, services } = this.run;
    const workspace = this.#workspaces.find(({ root }) => isWithin(path, root));
    if (!workspace) return { reason: "outside", subject: path };
    const { root } = workspace;
    const inside = path.slice(root.length + 1);
    const isInHome = isWithin(config.sandbox.home, root) && isWithin(path, config.sandbox.home);
    if (basename(path) === ".git") return { reason: "git", subject: path };
    if (isInHome || isHidden(config.sandbox, path) || /(^|\/)\.git\//.test(inside))
      return { reason: "protected", subject: path };
    // A name that is not UTF-8 arrives with a stand-in for the bad bytes, under which it cannot be found.
    if (inside.includes("\uFFFD") && !this.look(path).entry) return { reason: "unreadable", subject: path };
    const rebuilt = this.#rebuilt.getOrInsertComputed(root, () =>
      rebuiltRule(root, ignoreRules(workspace, globalPatterns(services.env))),
    )(inside);
    return rebuilt ? { reason: "rebuilt", subject: resolve(root, rebuilt) } : undefined;
  }

  look = (path: string) => look(path, this.settings.maxFileMegabytes * MEGABYTE);

  isOlderFile = (path: string) => !!entryAt(path)?.isFile() && this.isOlder(path);

  isOlder(path: string): boolean {
    const stats = entryAt(path);
    const madeAt = stats ? stats.birthtimeMs || stats.mtimeMs : Infinity;
    return madeAt < this.#startedAt - tickMs(madeAt);
  }

  /** For a file from where nothing is recorded. After `mv a /tmp` and `mv /tmp/a .` it is only back. */
  isMovedIn = (path: string) => this.isOlderFile(path) && !isSame(this.find(path)?.before, this.look(path).entry);

  find(path: string): RecordedChange | undefined {
    const key = this.#keyOf(path);
    if (!this.#keys.has(key)) return undefined;
    const found = this.#changes.has(key) ? this.#changes.get(key) : this.snapshots.changes.find(this.run.runId, key);
    // A job can outlive the undo of its run.
    return found?.undone ? undefined : found;
  }

  /** Whether what the path holds is someone else's, and not what the run left there. */
  isOriginal = (path: string, entry: Covered) => !isAsLeft(this.find(path)?.after, entry);

  /** Keeps what is about to be destroyed, unless the run made it. `ways` are for a file that is too large to read. */
  async keepBefore(path: string, { entry, bytes }: Seen, ways: KeepBy[]): Promise<KeepBy | undefined> {
    if (entry?.kind !== "file" || (!this.isOriginal(path, entry) && !this.#owed.has(entry.hash))) return;
    if (!bytes) this.#owed.add(entry.hash);
    return bytes ? void (await this.keeper.keepBytes(entry.hash, bytes)) : this.keeper.keepFile(path, entry, ways);
  }

  async keepAfter({ entry, bytes }: Seen) {
    if (entry?.kind === "file" && bytes) await this.keeper.keepResult(entry.hash, bytes);
  }

  record(path: string, before: Covered | undefined, after: Covered | undefined, flags: Flags = {}) {
    const [key, earlier] = [this.#keyOf(path), this.find(path)];
    const isChange = !isSame(before, after);
    const follows = !!earlier && isAsLeft(earlier.after, before);
    if (earlier && !follows) {
      // To open a file and write nothing must not make the run forget its earlier change.
      if (!isChange) return;
      if (!isSame(earlier.before, before)) this.gap("shared", path);
      if (earlier.before?.kind === "file") this.snapshots.displaced.add(this.run.runId, earlier.before.hash);
    }
    const change = follows
      ? {
          before: earlier.before,
          isOpen: flags.isOpen,
          isUncertain: flags.isUncertain || earlier.isUncertain,
          isByTool: isChange ? flags.isByTool && earlier.isByTool : earlier.isByTool,
        }
      : { before, ...flags };
    this.#keys.add(key);
    this.#changes.set(key, isSame(change.before, after) && !flags.isOpen ? undefined : { ...change, path: key, after });

    if (!isChange) return;
    if (this.#changes.get(key) && (before ?? after)?.kind !== "folder") this.#changedFiles.add(key);
    else this.#changedFiles.delete(key);
    if (basename(path) === ".gitignore") this.#rebuilt.clear();
    for (const listener of this.listeners) listener(path, after);
  }

  /** `subject` is an absolute path, or words. */
  gap(reason: GapReason, subject: string) {
    const gap = { reason, subject: reason === "outside" ? subject : this.#keyOf(subject) };
    this.#gaps.set(`${reason} ${gap.subject}`, gap);
  }

  /** For the checkpoints of those runs: the files that have changed since this was last called. */
  noteFiles(...runs: Run[]) {
    for (const key of this.#changedFiles) for (const run of runs) run.noteChangedFile(key);
    this.#changedFiles.clear();
  }

  /**
   * Stores changes that are about to be made, in case this process is killed before it has seen them. To undo one that
   * was never made does nothing. The next flush replaces them with what has been recorded.
   */
  writeAhead(coming: Change<Covered>[]) {
    if (coming.length === 0) return;
    this.snapshots.sql.transaction(() => {
      this.flush();
      for (const change of coming) {
        const key = this.#keyOf(change.path);
        this.#changes.getOrInsertComputed(key, () => this.find(change.path));
        this.snapshots.changes.set(this.run.runId, { ...change, path: key });
      }
    });
  }

  flush() {
    const { sql, objects, changes, gaps } = this.snapshots;
    const { runId } = this.run;
    if (this.#changes.size + this.#gaps.size === 0) return objects.flush();
    sql.transaction(() => {
      objects.flush();
      for (const [key, change] of this.#changes) {
        if (change) changes.set(runId, change);
        else changes.remove(runId, key);
      }
      for (const { reason, subject } of this.#gaps.values()) gaps.add(runId, reason, subject);
    });
    this.#changes.clear();
    this.#gaps.clear();
  }
}
