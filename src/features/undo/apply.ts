/** Brings changes that were made in a copy into the workspace, as a redo would, and records them as the run's own. */

import { dirname, join } from "node:path";
import { countChanges, differ } from "../../lib/diff.ts";
import { MAX_SNAPSHOT_BYTES } from "../../lib/files/read.ts";
import { isBinary } from "../../lib/media/content.ts";
import { entryAt, realPath } from "../../lib/paths.ts";
import { rebuiltPart } from "../../lib/rebuilt.ts";
import { pacer } from "../../lib/wait.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Run } from "../../runtime/feature.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { findGuarded } from "../../sandbox/git/guarded-paths.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { recordCall } from "./recording.ts";
import { DiskPath, dryRunPaths } from "./restore/path-handle.ts";
import { type Move, restore, type SkippedMoves } from "./restore/restore.ts";
import { trackedPaths } from "./scan/git-index.ts";
import { type EntryWithBytes, foldersAbove, isSame, readEntry } from "./store/entry.ts";
import { openSnapshots } from "./store/store.ts";

/** What a line is worth in a file that has none, or is too large to compare. */
const BYTES_PER_LINE = 40;
const MAX_COMPARED_BYTES = 2_000_000;

export interface FolderChanges {
  /** The folder that has the new content. */
  source: string;
  moves: Move[];
  files: number;
  lines: number;
}

/** How those paths differ between two folders. What a tool makes again is left out, unless git tracks it. */
export async function compareFolders(start: string, source: string, paths: string[]): Promise<FolderChanges> {
  const pace = pacer();
  const moves: Move[] = [];
  const isTracked = trackedPaths(findWorkspace(start).git);
  let lines = 0;
  for (const path of paths.toSorted()) {
    await pace();
    const rebuilt = rebuiltPart(path, () => false);
    if (rebuilt && !isTracked(rebuilt)) continue;
    const [before, after] = [readWhole(join(start, path)), readWhole(join(source, path))];
    if (isSame(before.entry, after.entry) || [before, after].every(({ entry }) => entry?.kind === "folder")) continue;
    moves.push({ path, before: before.entry, after: after.entry });
    lines += linesChanged(before, after);
  }
  const files = moves.filter(({ before, after }) => [before, after].some((side) => side && side.kind !== "folder"));
  // A new folder may hold only ignored files, and those stay behind.
  const needed = new Set(files.flatMap(({ path }) => foldersAbove(path)));
  const kept = moves.filter(({ path, before, after }) => before || after?.kind !== "folder" || needed.has(path));
  return { source, moves: kept, files: files.length, lines };
}

/** Nothing is there if a link has taken the place of a folder above it. */
const readWhole = (path: string) => (realPath(dirname(path)) === dirname(path) ? readEntry(path, Infinity) : {});

function linesChanged(...sides: [EntryWithBytes, EntryWithBytes]): number {
  const [before = Buffer.of(), after = Buffer.of()] = sides.map(({ bytes }) => bytes);
  if (before.equals(after)) return 0;
  if ([before, after].some((bytes) => bytes.length > MAX_COMPARED_BYTES || isBinary(bytes)))
    return Math.ceil(Math.max(before.length, after.length) / BYTES_PER_LINE);
  const { added, removed } = countChanges(differ.createPatch(before.toString(), after.toString()));
  return added + removed;
}

/**
 * Returns why not, with nothing changed, if a path is out of the run's reach or no longer holds what it began with. It
 * throws an XagentError if it had to stop halfway and could not put everything back.
 */
export async function applyChanges(run: Run, changes: FolderChanges): Promise<string | undefined> {
  const { workspaceRoot: root, sandbox } = run.config;
  const moves = changes.moves.map((move) => withLargeFileUnread(move, root));
  const writes = moves.map(({ path }) => join(root, path));
  if (writes.length === 0) return undefined;
  const guarded = findGuarded(sandbox);
  const outside = writes.map((path) => whyOutside(sandbox, path, guarded)).find(Boolean);
  if (outside) return outside;

  // Files are put in place from a store. This one is thrown away, since undo may be off.
  await using temp = makeTempFolder();
  using snapshots = openSnapshots(temp.path);
  const { objects } = snapshots;
  for (const { path, after } of moves) {
    const { bytes } = readWhole(join(changes.source, path));
    if (after?.kind === "file" && bytes) objects.put(after.hash, bytes);
    else if (after?.kind === "file") return `${path} cannot be read`;
    if (objects.isDue) objects.flush();
  }
  objects.flush();

  let whyNot = firstObstacle((await restore(moves, root, dryRunPaths(objects))).left);
  if (whyNot) return whyNot;
  async function apply() {
    const openPath = (path: string, expected: Move["before"][]) => new DiskPath(path, expected, objects);
    const { done, left } = await restore(moves, root, openPath);
    whyNot = firstObstacle(left);
    if (!whyNot) return;
    const isDone = new Set(done);
    const back = moves.flatMap((move): Move[] => {
      const { path, before, after } = move;
      if (isDone.has(move)) return [{ path, before: after, after: before }];
      // It was removed to make room for another kind of entry, which could not be made.
      const isLost = left.get(move)?.reason === "failed" && before && !entryAt(join(root, path));
      return isLost ? [{ path, before: undefined, after: before }] : [];
    });
    if (!firstObstacle((await restore(back, root, openPath)).left)) return;
    const advice = `To take that part back: xagent runs undo ${run.runId}`;
    throw new XagentError("storage", `Only a part of the change is in the workspace: ${whyNot} ${advice}`);
  }
  const effect = { kind: "workspace" as const, writes };
  const planned = new Map(moves.map(({ path, after }) => [join(root, path), after]));
  await (sandbox.enclosure ? apply() : recordCall({ run, tool: "", effect, planned }, apply));
  return whyNot;
}

/** In the workspace, a large file is known by its stats, and a copy has other ones. */
function withLargeFileUnread(move: Move, root: string): Move {
  const path = join(root, move.path);
  const isLarge = (move.before?.size ?? 0) > MAX_SNAPSHOT_BYTES && isSame(move.before, readWhole(path).entry);
  return isLarge ? { ...move, before: readEntry(path, -1).entry } : move;
}

/** A folder that was to go may stay for the ignored files in it. */
function firstObstacle(left: SkippedMoves): string | undefined {
  for (const [{ after }, { reason, subject }] of left) {
    if (reason === "failed") return subject;
    if (after && (reason === "not_empty" || reason === "rebuilt")) return `${subject} holds files that the copy lacked`;
    if (after || reason === "changed_since") return `${subject} was changed in the workspace meanwhile`;
  }
  return undefined;
}
