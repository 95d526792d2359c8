/**
 * A workspace as a scan last saw it, for work that has no supervisor. A scan stats every name, and reads a folder
 * again only if its digest has changed. A stored snapshot spares the next run most of that reading. What has changed
 * since it was stored is only in memory.
 */

import { ALWAYS_REBUILT } from "../../../lib/rebuilt.ts";
import { pacer } from "../../../lib/wait.ts";
import { isUnread, type PathChange, pathIn } from "../store/entry.ts";
import type { ObjectStore } from "../store/objects.ts";
import { MEGABYTE } from "../store/settings.ts";
import type { FolderSummary, StoredEntries, StoredTree } from "../store/store.ts";
import { trackedPaths } from "./git-index.ts";
import { type Coverage, excludedPatterns, ignoreRules, MAX_ENTRIES, rebuiltRule } from "./ignored.ts";
import { type FolderListing, Rescan } from "./rescan.ts";
import { type FolderNames, folderDigest, StatWorkers } from "./stats.ts";

/** With fewer changes than this, reading them again at each run costs less than storing their folders again. */
const STORED_AFTER = 1_000;

export class ScannedTree implements Disposable {
  readonly #statWorkers = new StatWorkers();
  #folders = new Map<string, FolderSummary>();
  readonly #unstored = new Map<string, FolderListing["entries"]>();
  /** What the latest scan compared with, until the next one. */
  #previous: FolderListing["entries"][] = [];
  #count = 0;
  #bytes = 0;

  constructor(
    private readonly objects: ObjectStore,
    private readonly coverage: Coverage,
    private readonly keep: (hash: string, bytes: Buffer) => Promise<void>,
  ) {}

  /** Reads the workspace, or what has changed since an earlier snapshot. Returns the one for the next run. */
  async snapshot(earlier: string | null, signal?: AbortSignal): Promise<string> {
    const { git, hidden, hiddenGlobs, revealed, globalPatterns, maxFileBytes } = this.coverage;
    const excluded = excludedPatterns(git);
    const inputs = [ALWAYS_REBUILT, hidden, hiddenGlobs, revealed, globalPatterns, excluded, maxFileBytes];
    const rules = Bun.hash(JSON.stringify(inputs)).toString(36);
    const stored = earlier ? this.objects.getJson<StoredTree>(earlier) : undefined;
    this.#folders = new Map(stored?.folders);
    for (const summary of this.#folders.values()) this.#addToTotals(summary, 1);

    const index = git ? folderDigest([git.dir, "index"]) : "";
    const hasNewRules = stored?.rules !== rules;
    const withNewRules = hasNewRules ? [""] : stored.index === index ? [] : this.#newlyTracked();
    const stale = hasNewRules ? [] : await this.#stale([...this.#folders]);
    const { length } = stale.length + withNewRules.length > 0 ? await this.#rescan(stale, signal, withNewRules) : [];
    if (earlier && !hasNewRules && length + stale.length < STORED_AFTER) return earlier;

    const pace = pacer(signal);
    for (const [folder, summary] of this.#folders) {
      const entries = this.#unstored.get(folder);
      if (entries) summary.entries = this.objects.putJson([...entries] satisfies StoredEntries);
      if (this.objects.isDue) this.objects.flush();
      await pace();
    }
    const snapshot = this.objects.putJson({ rules, index, folders: [...this.#folders] } satisfies StoredTree);
    this.objects.flush();
    this.#unstored.clear();
    return snapshot;
  }

  /** The entries that were touched since they were last seen. Not all of those differ. */
  async scan(): Promise<PathChange[]> {
    const stale = await this.#stale([...this.#folders]);
    return stale.length === 0 ? [] : this.#rescan(stale);
  }

  /** The content that it knows of beyond its snapshot. */
  *unstoredHashes() {
    for (const entries of [...this.#previous, ...this.#unstored.values()]) {
      for (const entry of entries.values()) if (entry.kind === "file") yield entry.hash;
    }
  }

  async #stale(folders: [string, FolderSummary][]): Promise<string[]> {
    const requests = folders.map(([folder, { names }]): FolderNames => [`${this.coverage.root}/${folder}`, names]);
    const names = folders.reduce((sum, [, { count }]) => sum + count, 0);
    const digests = await this.#statWorkers.digests(requests, names);
    return folders.filter(([, { digest }], at) => digest !== digests[at]).map(([folder]) => folder);
  }

  /** `git add --force` changes no stats in the workspace. */
  #newlyTracked(): string[] {
    const isTracked = trackedPaths(this.coverage.git);
    return [...this.#folders]
      .filter(([folder, { ignored }]) => ignored.some((name) => isTracked(pathIn(folder, name))))
      .map(([folder]) => folder);
  }

  /**
   * `withNewRules`, in a run's first scan, holds the folders under which rules have changed. After a throw, the tree
   * cannot be used.
   */
  async #rescan(stale: string[], signal?: AbortSignal, withNewRules?: string[]) {
    const { objects, coverage } = this;
    const byGit = ignoreRules(coverage, coverage.globalPatterns);
    const rebuilt = rebuiltRule(coverage.root, byGit);
    const isIgnored = (path: string, isFolder: boolean) => (isFolder && byGit(path, true)) || !!rebuilt(path);
    const rules = { coverage, isIgnored };
    this.#previous = [...this.#unstored.values()];
    const knownEntries = (folder: string) => {
      const hash = this.#folders.get(folder)?.entries;
      return this.#unstored.get(folder) ?? new Map(hash ? objects.getJson<StoredEntries>(hash) : []);
    };
    const pace = pacer(signal);
    const rescan = new Rescan(rules, !!withNewRules, knownEntries, pace, (folder, listing) =>
      this.#replace(folder, listing),
    );
    for (const folder of [...stale, ...(withNewRules ?? [])].sort((a, b) => a.length - b.length)) {
      await rescan.visit(folder, { rulesChanged: withNewRules?.includes(folder) });
    }

    // Checked before any content is read, so that a workspace that is too large costs only its listing.
    if (this.#bytes > coverage.maxBytes)
      throw tooLarge(`${coverage.maxBytes / MEGABYTE} MB`, "raise undo.keepMegabytes");
    return rescan.readFiles(this.keep);
  }

  #replace(folder: string, listing: FolderListing | null) {
    const old = this.#folders.get(folder);
    if (old) this.#addToTotals(old, -1);
    this.#unstored.delete(folder);
    if (!listing) return void this.#folders.delete(folder);

    const { names, digest, entries } = listing;
    const summary: FolderSummary = { names, digest, entries: "", count: entries.size, bytes: 0, ignored: [] };
    for (const [name, entry] of entries) {
      if (entry.kind === "file" && !isUnread(entry)) summary.bytes += entry.size;
      if (entry.kind === "uncovered" && entry.why === "ignored") summary.ignored.push(name);
    }
    this.#folders.set(folder, summary);
    this.#unstored.set(folder, entries);
    this.#addToTotals(summary, 1);
    if (this.#count > MAX_ENTRIES) throw tooLarge(`${MAX_ENTRIES} files and folders`, "start in a smaller folder");
  }

  #addToTotals({ count, bytes }: FolderSummary, sign: 1 | -1) {
    this.#count += sign * count;
    this.#bytes += sign * bytes;
  }

  [Symbol.dispose]() {
    this.#statWorkers[Symbol.dispose]();
  }
}

const tooLarge = (limit: string, otherWay: string) =>
  new Error(`The workspace holds more than ${limit}. Add what needs no undo to .gitignore, or ${otherWay}.`);
