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
import { limitationsOf, pairRenames, readChangeSet, worthListing } from "./change-set.ts";
import type { Pair } from "./patch.ts";
import { RealPlace } from "./place.ts";
import { plan } from "./plan.ts";
import { type Move, restore } from "./restore.ts";
import { foldersAbove } from "./snapshots/entry.ts";
import { allGaps, gapLine, isReal, type Restoration, type TurnParams } from "./snapshots/schemas.ts";
import { openSnapshots, type RecordedChange } from "./snapshots/store.ts";

type Way = "undo" | "redo";
type Params = z.infer<typeof TurnParams> & { uncertain?: boolean };

const MAX_NOTE_CHARS = 2_000;

export async function turnRun(services: Services, way: Way, params: Params): Promise<Restoration> {
  const { store, home } = services;
  const { runId, dryRun } = params;
  using snapshots = openSnapshots(home.stateDir);
  const { run, recorded, changes, gaps, isUndone } = await readChangeSet(services, snapshots, runId);
  const { sessionId, workspaceRoot: root } = run;
  using _held = store.transaction(() => {
    assertIdle(store, sessionId);
    return holdSession(store, sessionId);
  });
  const isUndo = way === "undo";
  if (!isUndo && !recorded?.undoneAt) {
    throw new XagentError("invalid_request", `${runId} has not been undone, so there is nothing to redo.`);
  }
  if (!isFolder(root) || realPath(root) !== root) {
    throw new XagentError("invalid_request", `The run's workspace, ${root}, is gone. Put it back there first.`);
  }

  const due = new Map(
    changes
      .filter(({ undone }) => !!undone !== isUndo)
      .map((change): [Move, RecordedChange] => [
        isUndo ? { ...change, before: change.after, after: change.before } : change,
        change,
      ]),
  );
  const known = [...changes.map(({ path }) => path), ...gaps.map(({ subject }) => subject)];
  const { isChosen, isNamed } = choose(root, params, known, [...due.keys()]);
  const isDoubted = ({ path, isUncertain }: RecordedChange) =>
    isUndo && isUncertain && !params.uncertain && !isNamed(path);
  const wanted = [...due.keys()].filter((move) => isChosen(move) && !isDoubted(move));
  const doubted = [...due.keys()].filter((move) => isChosen(move) && isDoubted(move));

  const userConfig = services.userConfig();
  const { added } = store.runs.terms(runId).config.sandbox;
  const boundary = {
    ...createBoundary(root, home, userConfig, keyVariables(userConfig)),
    root,
    ...(added && { added }),
  };
  const guard = isUndo
    ? { startedAt: Date.parse(run.startedAt), gaps, displaced: snapshots.displaced.of(runId), doubted }
    : undefined;
  const planned = await plan([...due.keys()], wanted, boundary, snapshots.objects, guard);

  let { done, left } = planned.preview;
  if (!dryRun) {
    planned.keepSources();
    const openPlace = (path: string, expected: Move["before"][]) => new RealPlace(path, expected, snapshots.objects);
    // Marked path by path, so that after a crash both ways are still open.
    ({ done, left } = await restore(planned.moves, root, openPlace, (move) =>
      snapshots.sql.transaction(() => {
        snapshots.changes.set(runId, { ...(due.get(move) ?? move), undone: isUndo });
        snapshots.runs.setUndone(runId, "partly");
      }),
    ));
  }

  const leftAlone = [...new Set(wanted.flatMap((move) => planned.held.get(move) ?? left.get(move) ?? []))];
  // What was never taken back does not keep a redo from being whole.
  const chosenGaps = isUndo ? gaps.filter(({ subject }) => isChosen({ path: subject })) : [];
  const complete = doubted.length === 0 && ![...leftAlone, ...chosenGaps].some(isReal);
  if (!dryRun) {
    // A bare undo goes on to the run before only when there is no more to ask of this one.
    const isThrough = wanted.length === due.size && (complete || done.length > 0 || isUndone || !!recorded?.undoneAt);
    if (isThrough) snapshots.runs.setUndone(runId, isUndo ? "wholly" : "not");
  }

  const listed = worthListing(done);
  const result = services.redactor.redactDeep({
    runId,
    root,
    restored: listed.map(({ path }) => path),
    deleted: listed.flatMap(({ path, after }) => (after ? [] : path)),
    dryRun,
    complete,
    leftAlone,
    ...limitationsOf(chosenGaps, doubted),
  });
  if (!dryRun && listed.length > 0)
    store.entries.append(sessionId, null, { kind: "note", text: noteOf(way, run.goal, result) });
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
  const withFolders = (some: Pair[]) => new Set(some.flatMap(({ path }) => [path, ...foldersAbove(path)]));
  const brought = withFolders(renames);
  const broughtByName = withFolders(renames.filter(({ from }) => from !== null && isAbove(from)));
  const isChosen = ({ path, before, after }: Pick<Move, "path"> & Partial<Move>) => {
    const isMade = after?.kind === "folder" && before?.kind !== "folder";
    return isInside(path) || (isMade && isAbove(path)) || ((isMade || after?.kind === "file") && brought.has(path));
  };
  return { isChosen, isNamed: (path: string) => isAbove(path) || broughtByName.has(path) };
}

function noteOf(way: Way, goal: string, result: Restoration): string {
  const request = JSON.stringify(firstLine(goal, 200));
  const gaps = allGaps(result).map(gapLine);
  return [
    way === "undo"
      ? `The person undid the changes made for the request ${request}. Do not make them again unless asked. These paths are back as they were before it:`
      : `The person reversed their undo of the changes made for the request ${request}. These paths are again as that work left them:`,
    cutEnd(result.restored.join("\n"), MAX_NOTE_CHARS),
    ...(gaps.length > 0 ? ["Not included:", cutEnd(gaps.join("\n"), MAX_NOTE_CHARS)] : []),
  ].join("\n");
}
