/** Reads again the folders that may have changed, and the new ones under them. */
import { accessSync, constants, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../lib/errors.ts";
import { Folders } from "../../../lib/files/folder.ts";
import { readIfSmall } from "../../../lib/files/read.ts";
import { hashOf, keptMode, NO_STATS, type PathChange, type PathEntry, pathIn, unreadHash } from "../store/entry.ts";
import type { GapReason } from "../store/gaps.ts";
import { type Coverage, isLeftOut } from "./ignored.ts";
import { BORN_AT, CHANGED_AT, COLUMNS, digestOf, INODE, LINKS, MODE, SIZE, statsOf, WRITTEN_AT } from "./stats.ts";

export class Rescan {
  /** Null for a folder that is gone. */
  readonly listings = new Map<string, FolderListing | null>();
  readonly #changes: PathChange[] = [];

  constructor(
    private readonly rules: ScanRules,
    /** Only a run's first scan does. Within a run, a change to the rules would look like files coming and going. */
    private readonly followsRules: boolean,
    private readonly knownEntries: (folder: string) => Map<string, PathEntry>,
    private readonly pace: () => Promise<void>,
    private readonly onListing: (folder: string, listing: FolderListing | null) => void,
  ) {}

  /**
   * Call it for a folder before those inside it. `isQuiet` is for what lies under something that was not covered: it
   * has become visible to the scan, but need not be new.
   */
  async visit(folder: string, { isQuiet = false, rulesChanged = false } = {}): Promise<void> {
    if (this.listings.has(folder)) return;
    await this.pace();
    const known = this.knownEntries(folder);
    const listing = listFolder(folder, known, this.rules, rulesChanged);
    const { entries } = listing;
    const hasNewRules = [".gitignore", ".git"].some((name) => known.get(name)?.stamp !== entries.get(name)?.stamp);
    if (hasNewRules && this.followsRules && !rulesChanged) return this.visit(folder, { isQuiet, rulesChanged: true });
    this.#note(folder, listing);

    for (const name of new Set([...known.keys(), ...entries.keys()])) {
      const [path, before, after] = [pathIn(folder, name), known.get(name), entries.get(name)];
      if (before !== after && !isQuiet) this.#changes.push({ path, before, after });
      if (before?.kind === "folder" && after?.kind !== "folder") this.#drop(path, after?.kind === "uncovered");
      if (after?.kind === "folder" && (before?.kind !== "folder" || rulesChanged)) {
        await this.visit(path, { isQuiet: isQuiet || before?.kind === "uncovered", rulesChanged });
      }
    }
  }

  #note(folder: string, listing: FolderListing | null) {
    this.listings.set(folder, listing);
    this.onListing(folder, listing);
  }

  #drop(folder: string, isQuiet: boolean) {
    const known = this.knownEntries(folder);
    this.#note(folder, null);
    for (const [name, before] of known) {
      if (!isQuiet) this.#changes.push({ path: pathIn(folder, name), before, after: undefined });
      if (before.kind === "folder") this.#drop(pathIn(folder, name), isQuiet);
    }
  }

  /** Stores the files that are new or touched, and gives each entry that was. Not all of those differ. */
  async readFiles(keep: (hash: string, bytes: Buffer) => Promise<void>): Promise<PathChange[]> {
    const { root, maxFileBytes } = this.rules.coverage;
    for (const [folder, listing] of this.listings) {
      using folders = new Folders();
      for (const [name, entry] of listing?.entries ?? []) {
        if (entry.kind !== "file" || entry.hash !== UNREAD) continue;
        await this.pace();
        const bytes = readFile(folders, join(root, folder), name, maxFileBytes);
        entry.hash = bytes ? hashOf(bytes) : unreadHash(entry);
        if (bytes) await keep(entry.hash, bytes);
      }
    }
    return this.#changes;
  }
}

const NOT_THERE_TO_READ = ["ENOENT", "ENOTDIR", "ELOOP", "EACCES", "EPERM", "ENXIO"];

/** Through no link, so that a swap since the listing cannot bring in what a hidden file holds. */
function readFile(folders: Folders, folder: string, name: string, maxBytes: number): Buffer | undefined {
  try {
    return readIfSmall(folders.reach(folder).openFile(name), maxBytes);
  } catch (error) {
    if (NOT_THERE_TO_READ.includes(codeOf(error) ?? "")) return undefined;
    throw error;
  }
}

/** File times come from a clock that may tick only every 10 ms, or on an old file system every two seconds. */
export const tickMs = (time: number) => (time % 1_000 === 0 ? 2_020 : 20);

/** In place of a file's hash, until its content has been read. */
const UNREAD = "";

export interface FolderListing {
  entries: Map<string, PathEntry>;
  /** The folder itself and the names whose stats make up `digest`, joined by slashes. */
  names: string;
  /**
   * While the stats of those names give this digest, nothing in the folder has changed. Null if that cannot be relied
   * on yet.
   */
  digest: string | null;
}

interface ScanRules {
  coverage: Coverage;
  /** An ignored folder, which could be of any size, or anything that a tool makes again. */
  isIgnored(path: string, isFolder: boolean): boolean;
}

/**
 * Reads one folder, but not yet the content of its files. An entry that has not changed is the same object from
 * `known`, and stays ignored or not unless `rulesChanged`.
 */
function listFolder(
  folder: string,
  known: Map<string, PathEntry>,
  rules: ScanRules,
  rulesChanged: boolean,
): FolderListing {
  const { root } = rules.coverage;
  const now = Date.now();
  const present = namesIn(join(root, folder)).filter((name) => !isLeftOut(rules.coverage, pathIn(folder, name)));
  const names = [".", ...present.filter((name) => name !== ".git").sort()];
  const rows = statsOf(join(root, folder), names);

  const entries = new Map<string, PathEntry>();
  if (present.includes(".git"))
    entries.set(".git", known.get(".git") ?? { kind: "uncovered", why: "git", ...NO_STATS });
  let isSettled = true;
  for (const [index, name] of names.entries()) {
    const row = rows.subarray(index * COLUMNS, (index + 1) * COLUMNS);
    const changedAt = row[CHANGED_AT] ?? 0;
    const isRacy = changedAt > now - tickMs(changedAt);
    isSettled &&= !isRacy;
    const entry = index > 0 && entryOf(pathIn(folder, name), row, isRacy, known.get(name), rules, rulesChanged);
    if (entry) entries.set(name, entry);
  }
  return { entries, names: names.join("/"), digest: isSettled ? digestOf(rows) : null };
}

function namesIn(folder: string): string[] {
  try {
    return readdirSync(folder);
  } catch (error) {
    if (codeOf(error) === "ENOENT" || codeOf(error) === "ENOTDIR") return [];
    throw error;
  }
}

const KINDS: Record<number, "file" | "folder" | "link"> = {
  [constants.S_IFREG]: "file",
  [constants.S_IFDIR]: "folder",
  [constants.S_IFLNK]: "link",
};

function entryOf(
  path: string,
  row: Float64Array,
  isRacy: boolean,
  known: PathEntry | undefined,
  rules: ScanRules,
  rulesChanged: boolean,
): PathEntry | undefined {
  const stamp = digestOf(row);
  const isUnchanged = known?.stamp === stamp && !known.racy;
  if (isUnchanged && !rulesChanged) return known;

  const column = (index: number) => row[index] ?? 0;
  const [mode, size] = [column(MODE), column(SIZE)];
  const stats = {
    stamp,
    racy: isRacy || undefined,
    inode: column(INODE),
    bornAt: column(BORN_AT),
    links: column(LINKS),
    size,
    writtenAt: Math.round(column(WRITTEN_AT)),
  };
  const uncovered = (why: GapReason): PathEntry => ({ kind: "uncovered", why, ...stats });
  // A name that is not UTF-8 is listed with its bad bytes replaced, so the file cannot be found.
  if (mode === 0) return path.includes("\uFFFD") ? uncovered("unreadable") : undefined;

  const kind = KINDS[mode & constants.S_IFMT];
  const wasIgnored = known?.kind === "uncovered" && known.why === "ignored";
  const isDecided = !rulesChanged && (wasIgnored || (known && known.kind === kind));
  if (isDecided ? wasIgnored : rules.isIgnored(path, kind === "folder")) return uncovered("ignored");
  if (kind === undefined) return uncovered("special");
  if (kind === "file" && size > rules.coverage.maxFileBytes)
    return { kind, mode: keptMode(kind, mode), hash: unreadHash(stats), ...stats };
  if (isUnchanged && known.kind === kind) return known;
  if (kind === "file") return { kind, mode: keptMode(kind, mode), hash: UNREAD, ...stats };
  try {
    const absolute = join(rules.coverage.root, path);
    if (kind === "link") {
      const target = readlinkSync(absolute);
      return target.includes("\uFFFD") ? uncovered("unreadable") : { kind, target, ...stats };
    }
    accessSync(absolute, constants.R_OK | constants.X_OK);
    return { kind, mode: keptMode(kind, mode), ...stats };
  } catch {
    return uncovered("unreadable");
  }
}
