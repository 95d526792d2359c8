/** Reads what is recorded for one run, and shows it as a list or as patches. */
import { join, resolve } from "node:path";
import { countChanges, differ } from "../../lib/diff.ts";
import { MAX_SNAPSHOT_BYTES } from "../../lib/files/read.ts";
import { isBinary } from "../../lib/media/content.ts";
import { rebuiltPart } from "../../lib/rebuilt.ts";
import { pacer } from "../../lib/wait.ts";
import type { FileChange } from "../../protocol/changes.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { UNDO_UNAVAILABLE } from "./record/recorder.ts";
import { recordingsDone } from "./recording.ts";
import { trackedPaths } from "./scan/git-index.ts";
import { type Limitations, MAX_LISTED } from "./schemas.ts";
import { foldersAbove, isSame, type PathChange, type RestorableEntry, readEntry } from "./store/entry.ts";
import type { Gap } from "./store/gaps.ts";
import type { ObjectStore } from "./store/objects.ts";
import { openSnapshots, type RecordedChange, type SnapshotStore, unrecordedKey } from "./store/store.ts";

const MAX_NOTICES = 10_000;
export const MAX_PATCH_CHARS = 8_000_000;

export async function diffOfRun(services: Services, runId: string, signal: AbortSignal, patches = true) {
  using snapshots = openSnapshots(services.home.stateDir);
  const { run, changes, isUndone, gaps } = await readChangeSet(services, snapshots, runId);
  const pace = pacer(signal);
  const files: FileChange[] = [];
  let chars = 0;
  for (const pair of pairRenames(listedChanges(changes))) {
    await pace();
    const { path, from, before, after } = pair;
    const shown =
      patches && chars <= MAX_PATCH_CHARS
        ? patchOf(pair, run.workspaceRoot, snapshots.objects)
        : { added: 0, removed: 0, patch: null };
    chars += shown.patch?.length ?? 0;
    const status = from ? "renamed" : !before ? "added" : after ? "modified" : "deleted";
    files.push({ path, status, from, ...shown });
  }
  const truncated = patches && files.at(-1)?.patch === null;
  const uncertain = changes.filter(({ isUncertain, undone }) => isUncertain && !undone);
  const diff = { runId, root: run.workspaceRoot, files, truncated, undone: isUndone };
  return services.redactor.redactDeep({ ...diff, ...limitationsOf(gaps, uncertain) });
}

/** A file that the run changed, as the run left it. Undefined if it removed the file, or if that is no text on record. */
export function textAfterRun({ home, store }: Services, runId: string, path: string) {
  using snapshots = openSnapshots(home.stateDir);
  const after = snapshots.changes.of(runId).find((change) => change.path === path)?.after;
  return after && comparableText(after, resolve(store.runs.get(runId).workspaceRoot, path), snapshots.objects);
}

export async function readChangeSet(services: Services, snapshots: SnapshotStore, runId: string) {
  await recordingsDone();
  const { store } = services;
  const run = store.runs.get(runId);
  if (run.parentRunId && store.runs.get(run.parentRunId).workspaceRoot === run.workspaceRoot) {
    throw new XagentError(
      "invalid_request",
      `${runId} is a subagent. Its changes are its parent's: ${run.parentRunId}.`,
    );
  }
  const recorded = snapshots.runs.find(runId);
  if (recorded?.state === "pruned") {
    throw new XagentError(
      "not_found",
      `The snapshot of ${runId} has been pruned. undo.keepDays and undo.keepMegabytes in config.json say how much is kept.`,
    );
  }

  const unrecorded = store.events
    .latest(runId, "notice", MAX_NOTICES)
    .flatMap(({ code, text }) => (code === UNDO_UNAVAILABLE ? text : []));
  const marked = store.sessions.value(run.sessionId, unrecordedKey(runId));
  if (marked !== undefined && unrecorded.length === 0)
    unrecorded.push(marked || "Undo was off during this run, so nothing was recorded.");
  if (recorded?.openCalls && run.endedAt && unrecorded.length === 0)
    unrecorded.push("A call was cut off, and the last of what it changed may not be on record.");
  const isTracked = trackedPaths(store.runs.inputs(runId).config.sandbox.git);
  const gaps = [
    ...unrecorded.map((subject): Gap => ({ reason: "unrecorded", subject })),
    ...snapshots.gaps.of(runId).map((gap) => classifyRebuilt(gap, isTracked)),
  ];
  const changes = snapshots.changes
    .of(runId)
    .flatMap((change) => (change.isOpen ? asItIsNow(run.workspaceRoot, change) : change));
  return { run, recorded, changes, gaps, isUndone: !!recorded?.undoneAt && !recorded.isPartlyUndone };
}

/** A scan knows only that git ignores a path, and the supervisor only a folder's name. */
function classifyRebuilt(gap: Gap, isTracked: (path: string) => boolean): Gap {
  const { reason, subject } = gap;
  const isRebuilt = reason === "rebuilt" || (reason === "ignored" && rebuiltPart(subject, (part) => part === subject));
  return isRebuilt ? { reason: isTracked(subject) ? "tracked" : "rebuilt", subject } : gap;
}

/** Its command was killed, or is a job that is still writing it. */
function asItIsNow(root: string, { path, before }: RecordedChange): RecordedChange[] {
  const after = readEntry(resolve(root, path), MAX_SNAPSHOT_BYTES).entry;
  return isSame(before, after) ? [] : [{ path, before, after, isUncertain: true }];
}

export function limitationsOf(gaps: Gap[], uncertainChanges: PathChange[]): Limitations {
  const { seen = [], other = [] } = Object.groupBy(gaps, ({ reason }) => (reason === "uncertain" ? "seen" : "other"));
  const uncertain = [...seen.map(({ subject }) => subject), ...listedChanges(uncertainChanges).map(({ path }) => path)];
  return {
    uncertain: uncertain.slice(0, MAX_LISTED),
    notCovered: other.slice(0, MAX_LISTED),
    unlisted: Math.max(0, uncertain.length - MAX_LISTED) + Math.max(0, other.length - MAX_LISTED),
  };
}

/** A folder that comes or goes with its files needs no line of its own. One that has a line ends in a slash. */
export function listedChanges<Listed extends PathChange>(changes: Listed[]): Listed[] {
  const implied = new Set(changes.flatMap(({ path }) => foldersAbove(path)));
  return changes.flatMap((change) => {
    const { path, before, after } = change;
    if ([before, after].some((side) => side && side.kind !== "folder")) return change;
    return implied.has(path) && !(before && after) ? [] : { ...change, path: `${path}/` };
  });
}

/** A file that went and one that came with the same content are one rename. */
export function pairRenames(changes: PathChange<RestorableEntry>[]): FilePair[] {
  const contentOf = (side?: RestorableEntry, other?: RestorableEntry) =>
    !other && side?.kind === "file" && side.size > 0 ? side.hash : "";
  const gone = Map.groupBy(changes.toReversed(), ({ before, after }) => contentOf(before, after));
  gone.delete("");
  const pairs = changes.map(({ path, before, after }): FilePair => {
    const source = gone.get(contentOf(after, before))?.pop();
    return { path, from: source?.path ?? null, before: source?.before ?? before, after };
  });
  const sources = new Set(pairs.map(({ from }) => from));
  return pairs.filter(({ path }) => !sources.has(path));
}

const MAX_COMPARED_BYTES = 2_000_000;

export interface FilePair extends Pick<FileChange, "path" | "from"> {
  before: RestorableEntry | undefined;
  after: RestorableEntry | undefined;
}

const modeOf = (entry: RestorableEntry) =>
  entry.kind === "link" ? "120000" : ((entry.kind === "file" ? 0o100000 : 0o40000) | entry.mode).toString(8);

const quoted = (path: string) => (/[\p{Cc}"\\]/u.test(path) ? JSON.stringify(path) : path);

function comparableText(entry: RestorableEntry | undefined, path: string, objects: ObjectStore): string | undefined {
  if (entry?.kind !== "file") return entry?.kind === "link" ? entry.target : "";
  if (entry.size > MAX_COMPARED_BYTES) return undefined;
  const now = objects.has(entry) ? undefined : readEntry(path, MAX_COMPARED_BYTES);
  const bytes = now ? isSame(now.entry, entry) && now.bytes : objects.get(entry.hash);
  return bytes && !isBinary(bytes) ? bytes.toString() : undefined;
}

/** One change as a unified diff, with the headers that git would write. */
export function patchOf({ path, from, before, after }: FilePair, root: string, objects: ObjectStore) {
  const [a, b] = [quoted(join("a", from ?? path)), quoted(join("b", path))];
  const lines = [`diff --git ${a} ${b}`];
  if (before && after && modeOf(before) !== modeOf(after))
    lines.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (after && !before) lines.push(`new file mode ${modeOf(after)}`);
  if (before && !after) lines.push(`deleted file mode ${modeOf(before)}`);
  if (from) lines.push(`rename from ${quoted(from)}`, `rename to ${quoted(path)}`);

  let hunks = "";
  if (before?.kind !== "file" || after?.kind !== "file" || before.hash !== after.hash) {
    const [old, now] = [before, after].map((side) => comparableText(side, resolve(root, path), objects));
    const sides = [before ? a : "/dev/null", after ? b : "/dev/null"];
    if (old === undefined || now === undefined) lines.push(`Binary files ${sides.join(" and ")} differ`);
    else hunks = differ.createPatch(old, now);
    if (hunks) lines.push(`--- ${sides[0]}`, `+++ ${sides[1]}`);
  }
  return { ...countChanges(hunks), patch: `${lines.join("\n")}\n${hunks}` };
}
