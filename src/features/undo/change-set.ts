/** What is on record for one run. */
import { resolve } from "node:path";
import { MAX_SNAPSHOT_BYTES } from "../../lib/files/read.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { rebuiltPart } from "../../sandbox/rebuilt.ts";
import type { Pair } from "./patch.ts";
import { NO_UNDO } from "./recorder.ts";
import { recordingsDone } from "./recording.ts";
import { unrecordedKey } from "./snapshots/coverage.ts";
import { type Change, type Covered, foldersAbove, isSame } from "./snapshots/entry.ts";
import { trackedPaths } from "./snapshots/git-index.ts";
import { look } from "./snapshots/look.ts";
import { type Gap, type Limitations, MAX_LISTED } from "./snapshots/schemas.ts";
import type { RecordedChange, Snapshots } from "./snapshots/store.ts";

const MAX_NOTICES = 10_000;

export async function readChangeSet(services: Services, snapshots: Snapshots, runId: string) {
  await recordingsDone();
  const { store } = services;
  const run = store.runs.get(runId);
  if (run.parentRunId) {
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
    .flatMap(({ code, text }) => (code === NO_UNDO ? text : []));
  const marked = store.sessions.value(run.sessionId, unrecordedKey(runId));
  if (marked !== undefined && unrecorded.length === 0)
    unrecorded.push(marked || "Undo was off during this run, so nothing was recorded.");
  if (recorded?.openCalls && run.endedAt && unrecorded.length === 0)
    unrecorded.push("A call was cut off, and the last of what it changed may not be on record.");
  const isTracked = trackedPaths(store.runs.terms(runId).config.sandbox.git);
  const gaps = [
    ...unrecorded.map((subject): Gap => ({ reason: "unrecorded", subject })),
    ...snapshots.gaps.of(runId).map((gap) => tellingRebuilt(gap, isTracked)),
  ];
  const changes = snapshots.changes
    .of(runId)
    .flatMap((change) => (change.isOpen ? asItIsNow(run.workspaceRoot, change) : change));
  return { run, recorded, changes, gaps, isUndone: !!recorded?.undoneAt && !recorded.isPartlyUndone };
}

/** A scan knows only that git ignores a path, and the supervisor only a folder's name. */
function tellingRebuilt(gap: Gap, isTracked: (path: string) => boolean): Gap {
  const { reason, subject } = gap;
  const isRebuilt = reason === "rebuilt" || (reason === "ignored" && rebuiltPart(subject, (part) => part === subject));
  return isRebuilt ? { reason: isTracked(subject) ? "tracked" : "rebuilt", subject } : gap;
}

/** Its command was killed, or is a job that is still writing it. */
function asItIsNow(root: string, { path, before }: RecordedChange): RecordedChange[] {
  const after = look(resolve(root, path), MAX_SNAPSHOT_BYTES).entry;
  return isSame(before, after) ? [] : [{ path, before, after, isUncertain: true }];
}

export function limitationsOf(gaps: Gap[], uncertainChanges: Change[]): Limitations {
  const { seen = [], other = [] } = Object.groupBy(gaps, ({ reason }) => (reason === "uncertain" ? "seen" : "other"));
  const uncertain = [...seen.map(({ subject }) => subject), ...worthListing(uncertainChanges).map(({ path }) => path)];
  return {
    uncertain: uncertain.slice(0, MAX_LISTED),
    notCovered: other.slice(0, MAX_LISTED),
    unlisted: Math.max(0, uncertain.length - MAX_LISTED) + Math.max(0, other.length - MAX_LISTED),
  };
}

/** A folder that comes or goes with its files needs no line of its own. One that has a line ends in a slash. */
export function worthListing<Listed extends Change>(changes: Listed[]): Listed[] {
  const implied = new Set(changes.flatMap(({ path }) => foldersAbove(path)));
  return changes.flatMap((change) => {
    const { path, before, after } = change;
    if ([before, after].some((side) => side && side.kind !== "folder")) return change;
    return implied.has(path) && !(before && after) ? [] : { ...change, path: `${path}/` };
  });
}

/** A file that went and one that came with the same content are one rename. */
export function pairRenames(changes: Change<Covered>[]): Pair[] {
  const contentOf = (side?: Covered, other?: Covered) =>
    !other && side?.kind === "file" && side.size > 0 ? side.hash : "";
  const gone = Map.groupBy(changes.toReversed(), ({ before, after }) => contentOf(before, after));
  gone.delete("");
  const pairs = changes.map(({ path, before, after }): Pair => {
    const source = gone.get(contentOf(after, before))?.pop();
    return { path, from: source?.path ?? null, before: source?.before ?? before, after };
  });
  const sources = new Set(pairs.map(({ from }) => from));
  return pairs.filter(({ path }) => !sources.has(path));
}
