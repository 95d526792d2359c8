/** Reads again the folders that may have changed, and the new ones under them. */
import { closeSync, fstatSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { codeOf } from "../../../lib/errors.ts";
import { Folders } from "../../../lib/files/folder.ts";
import { type Change, type Entry, hashOf, pathIn, unreadHash } from "./entry.ts";
import { type Listing, listFolder, type Rules, UNREAD } from "./listing.ts";

export class Rescan {
  /** Null for a folder that is gone. */
  readonly listings = new Map<string, Listing | null>();
  readonly #changes: Change[] = [];

  constructor(
    private readonly rules: Rules,
    /** Only a run's first scan does. Within a run, a change to the rules would look like files coming and going. */
    private readonly followsRules: boolean,
    private readonly knownEntries: (folder: string) => Map<string, Entry>,
    private readonly pace: () => Promise<void>,
    private readonly onListing: (folder: string, listing: Listing | null) => void,
  ) {}

  /**
   * Call it for a folder before those inside it. `isQuiet` is for what lies under something that was not covered: it
   * has come into view, which is not to say that it is new.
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

  #note(folder: string, listing: Listing | null) {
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
  async readFiles(keep: (hash: string, bytes: Buffer) => Promise<void>): Promise<Change[]> {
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
  let fd: number | undefined;
  try {
    fd = folders.reach(folder).openFile(name);
    const stats = fstatSync(fd);
    return stats.isFile() && stats.size <= maxBytes ? readFileSync(fd) : undefined;
  } catch (error) {
    if (NOT_THERE_TO_READ.includes(codeOf(error) ?? "")) return undefined;
    throw error;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}
