/** A run's change set while it is recorded: for each path, what it held before and what the run left. */
import { basename, resolve } from "node:path";
import { entryAt, isWithin } from "../../../lib/paths.ts";
import type { Run } from "../../../runtime/feature.ts";
import { isHidden } from "../../../sandbox/boundary/hidden.ts";
import { workspacesOf } from "../../../sandbox/git/workspace.ts";
import { globalPatterns, ignoreRules, rebuiltRule } from "../scan/ignored.ts";
import { tickMs } from "../scan/rescan.ts";
import {
  type EntryWithBytes,
  type FileEntry,
  isAsLeft,
  isSame,
  type PathChange,
  type RestorableEntry,
  readEntry,
} from "../store/entry.ts";
import type { Gap, GapReason } from "../store/gaps.ts";
import type { KeepBy } from "../store/objects.ts";
import { capacityOf, prune } from "../store/prune.ts";
import { MEGABYTE, type UndoSettings } from "../store/settings.ts";
import type { RecordedChange, SnapshotStore } from "../store/store.ts";

type Flags = Pick<RecordedChange, "isUncertain" | "isByTool" | "isOpen">;

/** Paths are absolute here, and become keys on their way into the store. Nothing is stored until `flush`. */
export class ChangeLog {
  readonly #startedAt = Date.now();
  readonly content: ContentWriter;
  /** Called for each change. */
  readonly listeners = new Set<(path: string, after: RestorableEntry | undefined) => void>();
  readonly #changes = new Map<string, RecordedChange | undefined>();
  /** The keys that have ever had a change, so that the store is not asked about any other. */
  readonly #keys = new Set<string>();
  readonly #changedFiles = new Set<string>();
  readonly #gaps = new Map<string, Gap>();
  /** Content from before the run that is not in the store, but may still be in the workspace under another name. */
  readonly #unsaved = new Set<string>();
  readonly #rebuilt = new Map<string, (path: string) => string | undefined>();
  readonly #workspaces;

  constructor(
    readonly run: Run,
    readonly snapshots: SnapshotStore,
    readonly settings: UndoSettings,
  ) {
    this.content = new ContentWriter(run, snapshots, settings, () => this.flush());
    this.#workspaces = workspacesOf(run.config.sandbox);
  }

  #keyOf(path: string): string {
    const root = this.run.config.workspaceRoot;
    return isWithin(path, root) ? path.slice(root.length + 1) || "." : path;
  }

  /** Why a path is not recorded, with the path or the folder above it that the reason applies to. */
  whyNotRecorded(path: string): Gap | undefined {
    const { config, services } = this.run;
    const workspace = this.#workspaces.find(({ root }) => isWithin(path, root));
    if (!workspace) return { reason: "outside", subject: path };
    const { root } = workspace;
    const inside = path.slice(root.length + 1);
    const isInHome = isWithin(config.sandbox.home, root) && isWithin(path, config.sandbox.home);
    if (basename(path) === ".git") return { reason: "git", subject: path };
    if (isInHome || isHidden(config.sandbox, path) || /(^|\/)\.git\//.test(inside))
      return { reason: "protected", subject: path };
    // A name that is not UTF-8 arrives with its bad bytes replaced, so the file cannot be found.
    if (inside.includes("\uFFFD") && !this.read(path).entry) return { reason: "unreadable", subject: path };
    const rebuilt = this.#rebuilt.getOrInsertComputed(root, () =>
      rebuiltRule(root, ignoreRules(workspace, globalPatterns(services.env))),
    )(inside);
    return rebuilt ? { reason: "rebuilt", subject: resolve(root, rebuilt) } : undefined;
  }

  read = (path: string) => readEntry(path, this.settings.maxFileMegabytes * MEGABYTE);

  isOlderFile = (path: string) => !!entryAt(path)?.isFile() && this.isOlder(path);

  isOlder(path: string): boolean {
    const stats = entryAt(path);
    const madeAt = stats ? stats.birthtimeMs || stats.mtimeMs : Infinity;
    return madeAt < this.#startedAt - tickMs(madeAt);
  }

  /** For a file from where nothing is recorded. After `mv a /tmp` and `mv /tmp/a .` it is only back. */
  isMovedIn = (path: string) => this.isOlderFile(path) && !isSame(this.find(path)?.before, this.read(path).entry);

  find(path: string): RecordedChange | undefined {
    const key = this.#keyOf(path);
    if (!this.#keys.has(key)) return undefined;
    const found = this.#changes.has(key) ? this.#changes.get(key) : this.snapshots.changes.find(this.run.runId, key);
    // A job can outlive the undo of its run.
    return found?.undone ? undefined : found;
  }

  /** Whether what the path holds is someone else's, and not what the run left there. */
  isOriginal = (path: string, entry: RestorableEntry) => !isAsLeft(this.find(path)?.after, entry);

  /** Keeps what is about to be destroyed, unless the run made it. `ways` are for a file that is too large to read. */
  async keepBefore(path: string, { entry, bytes }: EntryWithBytes, ways: KeepBy[]): Promise<KeepBy | undefined> {
    if (entry?.kind !== "file" || (!this.isOriginal(path, entry) && !this.#unsaved.has(entry.hash))) return;
    if (!bytes) this.#unsaved.add(entry.hash);
    return bytes ? void (await this.content.keepBytes(entry.hash, bytes)) : this.content.keepFile(path, entry, ways);
  }

  async keepAfter({ entry, bytes }: EntryWithBytes) {
    if (entry?.kind === "file" && bytes) await this.content.keepResult(entry.hash, bytes);
  }

  record(path: string, before: RestorableEntry | undefined, after: RestorableEntry | undefined, flags: Flags = {}) {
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

  /** `subject` is an absolute path, or a description. */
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
  writeAhead(coming: PathChange<RestorableEntry>[]) {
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

const [PAGE_BYTES, MAX_LOG_PAGES] = [4_096, 8_000];

/** Puts file content in the store for one run, and keeps the store within `undo.keepMegabytes`. */
class ContentWriter {
  /** Each returns hashes that no stored change refers to yet. */
  readonly inUse = new Set<() => Iterable<string>>();
  readonly #capacity: number;
  /** Since the last pruning that made no room. Until there is more, another would make none either. */
  #addedBytes = Infinity;
  readonly #results = new Set<string>();
  #resultBytes = 0;

  constructor(
    private readonly run: Run,
    private readonly snapshots: SnapshotStore,
    private readonly settings: UndoSettings,
    private readonly flush: () => void,
  ) {
    this.#capacity = capacityOf(settings);
    // The database's log counts too. Each time that it is emptied costs a sync, so it may grow where there is room.
    const logPages = Math.ceil(Math.min(this.#capacity / 30 / PAGE_BYTES, MAX_LOG_PAGES));
    snapshots.sql.all(`PRAGMA wal_autocheckpoint = ${logPages}`);
    snapshots.sql.all(`PRAGMA journal_size_limit = ${logPages * PAGE_BYTES}`);
  }

  #fits = (bytes: number) => this.snapshots.objects.bytes + bytes <= this.#capacity;

  async #makeRoom(wantedBytes: number): Promise<boolean> {
    if (!this.#fits(wantedBytes) && wantedBytes < this.#capacity && this.#addedBytes > this.#capacity / 100) {
      this.flush();
      const inUse = [...this.inUse].flatMap((hashes) => [...hashes()]);
      await prune(this.run.services, this.snapshots, this.settings, {
        request: { runId: this.run.runId, wantedBytes, inUse },
      });
      this.snapshots.objects.measureAgain();
      this.#addedBytes = this.#fits(wantedBytes) ? Infinity : 0;
    }
    return this.#fits(wantedBytes);
  }

  /** Where there is no room, undo finds the content missing and says so. */
  async keepBytes(hash: string, bytes: Buffer) {
    const { objects } = this.snapshots;
    if (!this.#fits(bytes.length) && !objects.hasHash(hash) && !(await this.#makeRoom(bytes.length))) return;
    this.#addedBytes += bytes.length;
    objects.put(hash, bytes);
    if (objects.isDue) this.flush();
  }

  /** What a run leaves is also on disk. It is kept for the diff, and must not crowd out what the run destroys. */
  async keepResult(hash: string, bytes: Buffer) {
    if (this.#resultBytes + bytes.length > this.#capacity / 4) return;
    if (!this.#results.has(hash)) this.#resultBytes += bytes.length;
    this.#results.add(hash);
    await this.keepBytes(hash, bytes);
  }

  /** For a file that was not read. Returns the way that it was kept in, if it was kept just now. */
  async keepFile(path: string, entry: FileEntry, ways: KeepBy[]): Promise<KeepBy | undefined> {
    const { objects } = this.snapshots;
    if (entry.size >= this.#capacity || objects.has(entry)) return undefined;
    // Tried first, since older runs must not be pruned for a file that there is no cheap way to keep.
    const way = objects.putFile(path, entry, ways);
    if (!way) return undefined;
    this.#addedBytes += entry.size;
    using _held = this.holding([entry.hash]);
    if (await this.#makeRoom(0)) return way;
    objects.remove(entry.hash);
    return undefined;
  }

  holding(hashes: Iterable<string>): Disposable {
    const give = () => hashes;
    this.inUse.add(give);
    return { [Symbol.dispose]: () => void this.inUse.delete(give) };
  }
}
