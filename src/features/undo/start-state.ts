/**
 * The workspace as a run found it. No copy of it was taken, so it is worked out: what is there now, less what runs have
 * changed since. What anyone else has changed since comes from the commit that was checked out.
 */
import { chmodSync, mkdirSync, readdirSync, symlinkSync, writeFileSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import { entriesIn, entryAt, isFolder } from "../../lib/paths.ts";
import { pacer } from "../../lib/wait.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { trustedPath, writableHere } from "../../sandbox/boundary/trusted-path.ts";
import { coverageOf, ignoreRules, isLeftOut, rebuiltRule } from "./scan/ignored.ts";
import {
  foldersAbove,
  isUnread,
  NO_STATS,
  type PathEntry,
  parentOf,
  pathIn,
  type RestorableEntry,
  readEntry,
} from "./store/entry.ts";
import type { Gap } from "./store/gaps.ts";
import { undoSettings } from "./store/settings.ts";
import {
  openSnapshots,
  type RecordedRun,
  type SnapshotStore,
  type StoredEntries,
  type StoredTree,
  unrecordedKey,
} from "./store/store.ts";

/** `guessed` is set for a path that someone else has changed since, so that what it held is not known. */
type Item = { path: string; guessed?: true; entry?: PathEntry | undefined; bytes?: Buffer | undefined };

/**
 * Fills an empty or new folder, and gives what is left out, such as .git and ignored files. A run that only read has no
 * record, so `standIn` says what it gets instead.
 */
export async function writeOutStart(services: Services, runId: string, destination: string) {
  const { store, home } = services;
  using snapshots = openSnapshots(home.stateDir);
  const { sessionId, workspaceRoot, startedAt } = store.runs.get(runId);
  const missing = (why: string) =>
    new XagentError("not_found", `There is no snapshot of the workspace that ${runId} started from: ${why}.`);
  const unrecorded = store.sessions.value(sessionId, unrecordedKey(runId));
  if (unrecorded !== undefined) throw missing(unrecorded ? "its changes were not all recorded" : "undo was off");

  const own = snapshots.runs.find(runId);
  const later = snapshots.runs.since(workspaceRoot, own?.startedAt ?? Date.parse(startedAt));
  const first = own ?? later[0];
  if (first && first.state !== "kept")
    throw missing(first.state === "pruned" ? "it has been pruned" : "it is unfinished");
  if (!first?.snapshot && !first?.head && !isFolder(workspaceRoot)) throw missing(`${workspaceRoot} is gone`);
  mkdirSync(destination, { recursive: true });
  if (readdirSync(destination).length > 0) {
    throw new XagentError("invalid_request", `${destination} is not empty. Name a new folder.`);
  }

  const leftOut: Gap[] = [];
  const guessed: string[] = [];
  const folders: [path: string, mode: number][] = [];
  const pace = pacer();
  const items = first?.snapshot ? stored(snapshots, first.snapshot) : reconstructed(services, snapshots, runId, later);
  for (const { path, entry, bytes, ...item } of items) {
    const to = join(destination, path);
    if (item.guessed) guessed.push(path);
    if (entry?.kind === "uncovered") leftOut.push({ reason: entry.why, subject: path });
    if (entry?.kind === "link") symlinkSync(entry.target, to);
    if (entry?.kind === "file" && !bytes) leftOut.push({ reason: "too_large", subject: path });
    if (entry?.kind === "file" && bytes) {
      writeFileSync(to, bytes, { flag: "wx" });
      chmodSync(to, entry.mode);
    }
    if (entry?.kind === "folder") {
      mkdirSync(to);
      folders.unshift([to, entry.mode]);
    }
    await pace();
  }
  for (const [path, mode] of folders) chmodSync(path, mode);
  return { leftOut, guessed, standIn: own ? undefined : first ? `as ${first.runId} found it` : "as it is now" };
}

/** 0.1.0 stored the whole workspace. */
function* stored({ objects }: SnapshotStore, snapshot: string): Generator<Item> {
  const folders = objects.getJson<StoredTree>(snapshot).folders.sort(([a], [b]) => a.length - b.length);
  for (const [folder, { entries }] of folders) {
    for (const [name, entry] of objects.getJson<StoredEntries>(entries)) {
      yield { path: pathIn(folder, name), entry, bytes: entry.kind === "file" ? objects.get(entry.hash) : undefined };
    }
  }
}

/** Each folder comes before what is in it. */
function* reconstructed(
  services: Services,
  { objects, changes }: SnapshotStore,
  runId: string,
  runs: RecordedRun[],
): Generator<Item> {
  const { sandbox } = services.store.runs.inputs(runId).config;
  const coverage = coverageOf(sandbox, undoSettings(services.userConfig()), services.env);
  const { root, git, globalPatterns, maxFileBytes } = coverage;
  const { startedAt = Infinity, head } = runs[0] ?? {};
  const isIgnored = ignoreRules({ root, git }, globalPatterns);
  const rebuilt = rebuiltRule(root, isIgnored);
  const committed = head && git ? commitFiles(services, root, git.commonDir, head) : new Map<string, CommitFile>();

  const recorded = new Map<string, RestorableEntry | undefined>();
  for (const { path, before } of runs.flatMap(({ runId }) => changes.of(runId))) {
    if (!isAbsolute(path)) recorded.getOrInsert(path, before);
  }
  const committedFolders = new Set(committed.keys().flatMap(foldersAbove));
  const known = Map.groupBy([...recorded.keys(), ...committed.keys(), ...committedFolders].filter(Boolean), parentOf);

  /** A path that is missing from a folder in which nothing has changed was missing then too. */
  function mayHaveGone(path: string): boolean {
    const folder = foldersAbove(path)
      .values()
      .map((above) => entryAt(join(root, above)))
      .find(Boolean);
    return !folder || folder.mtimeMs >= startedAt;
  }

  function itemAt(path: string): Item {
    const isRecorded = recorded.has(path);
    const now = readEntry(join(root, path), maxFileBytes);
    const entry = isRecorded ? recorded.get(path) : now.entry;
    const isNewer = entry
      ? entry.kind !== "folder" && (entry.writtenAt ?? 0) > startedAt + 1
      : !isRecorded && mayHaveGone(path);
    const file = isNewer ? committed.get(path) : undefined;
    const bytes = file?.read();
    if (file && bytes) {
      const content = file.isLink
        ? ({ kind: "link", target: bytes.toString() } as const)
        : ({ kind: "file", mode: file.mode, hash: "" } as const);
      return { path, guessed: true, entry: { ...content, ...NO_STATS }, bytes };
    }
    if (isNewer && !entry && committedFolders.has(path))
      return { path, entry: { kind: "folder", mode: 0o755, ...NO_STATS } };
    if (!entry) return { path };
    const isUnwanted =
      !committed.has(path) &&
      !committedFolders.has(path) &&
      (isIgnored(path, entry.kind === "folder") || rebuilt(path));
    if (isUnwanted) return { path, entry: { ...entry, kind: "uncovered", why: "ignored" } };
    if (entry.bornAt > startedAt && !committedFolders.has(path) && (isNewer || entry.kind === "folder"))
      return { path, guessed: true };
    const isKept = isRecorded && entry.kind === "file" && !isUnread(entry) && objects.has(entry);
    const kept = isKept ? objects.get(entry.hash) : undefined;
    return { path, entry, bytes: isRecorded ? kept : now.bytes, ...(isNewer && { guessed: true }) };
  }

  function* walk(folder: string): Generator<Item> {
    const present = entriesIn(join(root, folder)).map(({ name }) => pathIn(folder, name));
    for (const path of new Set([...present, ...(known.get(folder) ?? [])].sort())) {
      if (isLeftOut(coverage, path)) continue;
      const item: Item = /(^|\/)\.git$/.test(path)
        ? { path, entry: { kind: "uncovered", why: "git", ...NO_STATS } }
        : itemAt(path);
      yield item;
      if (item.entry?.kind === "folder") yield* walk(path);
    }
  }
  yield* walk("");
}

interface CommitFile {
  mode: number;
  isLink: boolean;
  read(): Buffer | undefined;
}

/** Listing a tree and printing blobs runs none of the repository's programs. Empty if git or the commit is gone. */
function commitFiles(services: Services, root: string, gitDir: string, commit: string): Map<string, CommitFile> {
  const PATH = trustedPath(services, [root, ...writableHere(services)]);
  const program = Bun.which("git", { PATH });
  // With no protocol allowed, a partial clone cannot fetch what it lacks.
  const env = { PATH, GIT_DIR: gitDir, GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };
  function git(...args: string[]): Buffer | undefined {
    const ran = program ? Bun.spawnSync([program, "-c", "core.fsmonitor=", ...args], { cwd: "/", env }) : undefined;
    return ran?.success ? ran.stdout : undefined;
  }
  const files = new Map<string, CommitFile>();
  for (const line of git("ls-tree", "-r", "-z", "--full-tree", commit)?.toString().split("\0") ?? []) {
    const [, mode = "", id = "", path] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
    if (!path || path.split("/").some((name) => /^(\.{0,2}|\.git)$/i.test(name))) continue;
    files.set(path, {
      mode: mode === "100755" ? 0o755 : 0o644,
      isLink: mode === "120000",
      read: () => git("cat-file", "blob", id),
    });
  }
  return files;
}
