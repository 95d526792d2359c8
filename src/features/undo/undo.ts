/** Undo and redo are one operation, with the two sides of each change swapped. */

import { basename, dirname, join, resolve } from "node:path";
import type * as z from "zod";
import { isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { cutEnd, firstLine } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import { keyVariables } from "../../providers/keys.ts";
import type { Services } from "../../runtime/services.ts";
import { assertIdle, holdSession } from "../../runtime/session.ts";
import { createBoundary } from "../../sandbox/boundary/boundary.ts";
import { type FilePair, limitationsOf, listedChanges, pairRenames, readChangeSet } from "./change-set.ts";
import { DiskPath } from "./restore/path-handle.ts";
import { planRestore } from "./restore/plan.ts";
import { type Move, restore } from "./restore/restore.ts";
import { allGaps, type Restoration, type UndoParams } from "./schemas.ts";
import { foldersAbove } from "./store/entry.ts";
import { gapLine, isReal } from "./store/gaps.ts";
import { openSnapshots, type RecordedChange } from "./store/store.ts";
import type { Direction } from "./wording.ts";

type Params = z.infer<typeof UndoParams> & { uncertain?: boolean };

const MAX_NOTE_CHARS = 2_000;

export async function undoOrRedo(services: Services, direction: Direction, params: Params): Promise<Restoration> {
  const { store, home } = services;
  const { runId, dryRun } = params;
  using snapshots = openSnapshots(home.stateDir);
  const { run, recorded, changes, gaps, isUndone } = await readChangeSet(services, snapshots, runId);
  const { sessionId, parentRunId, workspaceRoot: root } = run;
  if (parentRunId) throw new XagentError("invalid_request", `${runId} is an attempt. What landed is ${parentRunId}'s.`);
  using _held = store.transaction(() => {
    assertIdle(store, sessionId);
    return holdSession(store, sessionId);
  });
  const isUndo = direction === "undo";
  if (!isUndo && !recorded?.undoneAt) {
    throw new XagentError("invalid_request", `${runId} has not been undone, so there is nothing to redo.`);
  }
  if (!isFolder(root) || realPath(root) !== root) {
    throw new XagentError("invalid_request", `The run's workspace, ${root}, is gone. Put it back there first.`);
  }

  const pending = new Map(
    changes
      .filter(({ undone }) => !!undone !== isUndo)
      .map((change): [Move, RecordedChange] => [
        isUndo ? { ...change, before: change.after, after: change.before } : change,
        change,
      ]),
  );
  const known = [...changes.map(({ path }) => path), ...gaps.map(({ subject }) => subject)];
  const { isChosen, isNamed } = choose(root, params, known, [...pending.keys()]);
  const isLeftAsUncertain = ({ path, isUncertain }: RecordedChange) =>
    isUndo && isUncertain && !params.uncertain && !isNamed(path);
  const wanted = [...pending.keys()].filter((move) => isChosen(move) && !isLeftAsUncertain(move));
  const uncertainMoves = [...pending.keys()].filter((move) => isChosen(move) && isLeftAsUncertain(move));

  const userConfig = services.userConfig();
  const { added } = store.runs.inputs(runId).config.sandbox;
  const current = createBoundary(root, home, userConfig, keyVariables(userConfig));
  const boundary = { ...current, root, ...(added && { added }) };
  const startedAt = Date.parse(run.startedAt);
  const context = isUndo
    ? { startedAt, gaps, displaced: snapshots.displaced.of(runId), uncertain: uncertainMoves }
    : undefined;
  const planned = await planRestore([...pending.keys()], wanted, boundary, snapshots.objects, context);

  let { done, left } = planned.preview;
  if (!dryRun) {
    planned.keepSources();
    const openPath = (path: string, expected: Move["before"][]) => new DiskPath(path, expected, snapshots.objects);
    // Marked path by path, so that after a crash both undo and redo still work.
    ({ done, left } = await restore(planned.moves, root, openPath, (move) =>
      snapshots.sql.transaction(() => {
        snapshots.changes.set(runId, { ...(pending.get(move) ?? move), undone: isUndo });
        snapshots.runs.setUndone(runId, "partly");
      }),
    ));
  }

  const leftAlone = [...new Set(wanted.flatMap((move) => planned.blocked.get(move) ?? left.get(move) ?? []))];
  // What was never undone does not make a redo incomplete.
  const chosenGaps = isUndo ? gaps.filter(({ subject }) => isChosen({ path: subject })) : [];
  const complete = uncertainMoves.length === 0 && ![...leftAlone, ...chosenGaps].some(isReal);
  if (!dryRun) {
    // An undo with no run id moves on to the previous run only when this one is finished.
    const isFinished =
      wanted.length === pending.size && (complete || done.length > 0 || isUndone || !!recorded?.undoneAt);
    if (isFinished) snapshots.runs.setUndone(runId, isUndo ? "wholly" : "not");
  }

  const listed = listedChanges(done);
  const result = services.redactor.redactDeep({
    runId,
    root,
    restored: listed.map(({ path }) => path),
    deleted: listed.flatMap(({ path, after }) => (after ? [] : path)),
    dryRun,
    complete,
    leftAlone,
    ...limitationsOf(chosenGaps, uncertainMoves),
  });
  if (!dryRun && listed.length > 0)
    store.entries.append(sessionId, null, { kind: "note", text: noteOf(direction, run.goal, result) });
  return result;
}

/** A named path brings with it the folders above it that must be made first, and the name that it was moved from. */
function choose(root: string, { runId, paths }: Params, known: string[], moves: Move[]) {
  // The last name is not followed: a link is a path of its own.
  const named = paths?.map((path) => resolve(root, path)).map((path) => join(realPath(dirname(path)), basename(path)));
  const unknown = named?.find((folder) => !known.some((path) => isWithin(resolve(root, path), folder)));
  if (unknown) {
    throw new XagentError(
      "invalid_request",
      `${runId} did not change ${unknown}. \`xagent runs diff ${runId}\` shows what it did.`,
    );
  }
  const isInside = (path: string) => named?.some((chosen) => isWithin(resolve(root, path), chosen)) ?? true;
  const isAbove = (path: string) => !!named?.some((chosen) => isWithin(chosen, resolve(root, path)));
  const renames = named ? pairRenames(moves).filter(({ from }) => from !== null && isInside(from)) : [];
  const withFolders = (some: FilePair[]) => new Set(some.flatMap(({ path }) => [path, ...foldersAbove(path)]));
  const brought = withFolders(renames);
  const broughtByName = withFolders(renames.filter(({ from }) => from !== null && isAbove(from)));
  const isChosen = ({ path, before, after }: Pick<Move, "path"> & Partial<Move>) => {
    const isMade = after?.kind === "folder" && before?.kind !== "folder";
    return isInside(path) || (isMade && isAbove(path)) || ((isMade || after?.kind === "file") && brought.has(path));
  };
  return { isChosen, isNamed: (path: string) => isAbove(path) || broughtByName.has(path) };
}

function noteOf(direction: Direction, goal: string, result: Restoration): string {
  const request = JSON.stringify(firstLine(goal, 200));
  const gaps = allGaps(result).map(gapLine);
  return [
    direction === "undo"
      ? `The person undid the changes made for the request ${request}. Do not make them again unless asked. These paths are back as they were before it:`
      : `The person reversed their undo of the changes made for the request ${request}. These paths are again as that work left them:`,
    cutEnd(result.restored.join("\n"), MAX_NOTE_CHARS),
    ...(gaps.length > 0 ? ["Not included:", cutEnd(gaps.join("\n"), MAX_NOTE_CHARS)] : []),
  ].join("\n");
}
