/** Decides which moves an undo or a redo may make. It never destroys what may be the only copy of something. */
import type { Stats } from "node:fs";
import { basename, dirname, resolve } from "node:path";
import { entriesIn, entryAt, isWithin } from "../../../lib/paths.ts";
import { pacer } from "../../../lib/wait.ts";
import type { Boundary } from "../../../protocol/run-config.ts";
import { whyOutside } from "../../../sandbox/boundary/boundary.ts";
import { isHidden } from "../../../sandbox/boundary/hidden.ts";
import { findGuarded } from "../../../sandbox/git/guarded-paths.ts";
import {
  type FileEntry,
  foldersAbove,
  identityOf,
  isAsLeft,
  isSameContent,
  isUnread,
  type RestorableEntry,
} from "../store/entry.ts";
import type { Gap, GapReason } from "../store/gaps.ts";
import type { ObjectStore } from "../store/objects.ts";
import type { RecordedChange } from "../store/store.ts";
import { DiskPath, dryRunPaths } from "./path-handle.ts";
import { type Move, restore, type SkippedMoves } from "./restore.ts";

/** What else is known of a run that is to be undone. */
interface UndoContext {
  startedAt: number;
  gaps: Gap[];
  /** Hashes of content that no change goes back to. */
  displaced: string[];
  uncertain: Move[];
}

/** About the best ratio that gzip can reach. */
const BEST_COMPRESSION = 1_000;
const LOSSES: GapReason[] = [
  "too_large",
  "ignored",
  "tracked",
  "unreadable",
  "protected",
  "repository",
  "lost_outside",
];

const fileOf = (entry: RestorableEntry | undefined) => (entry?.kind === "file" ? entry : undefined);

/** `wanted` are those of `all` that were asked for. */
export async function planRestore(
  all: Move[],
  wanted: Move[],
  boundary: Boundary,
  objects: ObjectStore,
  context?: UndoContext,
) {
  const { root } = boundary;
  const blocked: SkippedMoves = new Map();
  const block = (move: Move, reason: GapReason) => void blocked.set(move, { reason, subject: move.path });
  const openPath = (move: Move) => new DiskPath(resolve(root, move.path), [move.before], objects);
  function isInPlace(move: Move): boolean {
    try {
      using handle = openPath(move);
      return isAsLeft(move.before, handle.content);
    } catch {
      return false;
    }
  }

  const pace = pacer();
  const guarded = findGuarded(boundary);
  const repositoryGap = context && newRepositories(root, all, context);
  const byContent = Map.groupBy(all, ({ before }) => fileOf(before)?.hash);
  /** For content that is not in the store: the path that the run moved it to. */
  const sources = new Map<Move, Move>();
  const unkept = new Set<Move>();
  for (const move of all) {
    await pace();
    const [path, now, target] = [resolve(root, move.path), fileOf(move.before), fileOf(move.after)];
    const isFolder = [move.before, move.after].every((side) => !side || side.kind === "folder");
    if (isFolder ? isHidden(boundary, path) : whyOutside(boundary, path, guarded)) block(move, "protected");
    const repository = repositoryGap?.(move);
    if (repository) blocked.set(move, repository);
    if (!target || objects.has(target)) continue;
    const source = byContent.get(target.hash)?.find(isInPlace);
    if (source) sources.set(move, source);
    else if (!(now && isSameContent(now, target))) unkept.add(move);
    if (!source && !blocked.has(move)) block(move, unkept.has(move) ? "too_large" : "changed_since");
  }

  for (;;) {
    const moves = wanted.filter((move) => !blocked.has(move));
    const preview = await restore(moves, root, dryRunPaths(objects));
    const isStuck = (move: Move) => blocked.has(move) || preview.left.has(move);
    const isOnlyCopy = context && onlyCopies(root, all, new Set(moves), isStuck, unkept, context);
    const more = isOnlyCopy ? preview.done.filter(isOnlyCopy) : [];
    for (const move of more) block(move, "only_copy");
    // Blocking one file may keep another from being restored.
    if (more.length > 0) continue;

    function keepSources() {
      const going = new Set(preview.done);
      for (const [move, source] of sources) {
        const target = fileOf(move.after);
        // A large file whose mode alone has changed stays where it is.
        if (!going.has(move) || (move === source && target && isUnread(target))) continue;
        using handle = openPath(source);
        handle.keep(going.has(source) ? ["link", "copy"] : ["copy"]);
      }
    }
    return { moves, blocked, preview, keepSources };
  }
}

/** A `.git` that the run made or moved stays, so its files must too: a submodule without them is broken. */
function newRepositories(root: string, all: Move[], { gaps, startedAt }: UndoContext): (move: Move) => Gap | undefined {
  const folders = (wanted: GapReason) =>
    gaps.flatMap(({ reason, subject }) => (reason === wanted && subject.endsWith("/.git") ? dirname(subject) : []));
  const gitIn = (folder: string) => (folder ? entryAt(resolve(root, folder, ".git")) : undefined);
  const isNew = (stats?: Stats) => !!stats && (stats.birthtimeMs || stats.ctimeMs) >= startedAt;
  const above = new Set(all.flatMap(({ path, after }) => (after ? [] : [path, ...foldersAbove(path)])));
  const made = [...folders("git").filter(gitIn), ...[...above].filter((folder) => isNew(gitIn(folder)))];
  const left = made.length > 0 ? folders("repository") : [];
  const asGap = new Map(
    [...made, ...left].map((folder): [string, Gap] => [folder, { reason: "repository", subject: folder }]),
  );
  return ({ path, after }) => {
    const folder = (after ? left : made).find((folder) => isWithin(path, folder));
    return folder === undefined ? undefined : asGap.get(folder);
  };
}

/** A command can turn one file into another, as gzip does. Which it made from which is not known. */
function onlyCopies(
  root: string,
  all: Move[],
  tried: Set<Move>,
  isStuck: (move: Move) => boolean,
  unkept: Set<Move>,
  context: UndoContext,
) {
  const staying = new Set(context.displaced);
  const returning = new Set<string>();
  const uncertain = new Set(context.uncertain);
  const keysOf = (file: FileEntry) => (file.bornAt > 0 ? [file.hash, identityOf(file)] : [file.hash]);
  let isAnyGone = context.gaps.some((gap) => isLoss(root, gap));
  let leastChangedSize = Infinity;
  for (const move of all) {
    const [now, original] = [fileOf(move.before), fileOf(move.after)];
    if (!original || original.size === 0) continue;
    const returns = tried.has(move) && !isStuck(move);
    if (returns) returning.add(original.hash);
    else for (const key of keysOf(original)) staying.add(key);
    if (returns || !(isStuck(move) || uncertain.has(move))) continue;
    if (!now || (unkept.has(move) && now.size < original.size)) isAnyGone = true;
    else if (unkept.has(move)) leastChangedSize = Math.min(leastChangedSize, original.size);
  }

  return ({ before, after, isByTool }: RecordedChange) => {
    const now = fileOf(before);
    if (!now || now.size === 0 || returning.has(now.hash)) return false;
    if (staying.has(now.hash) || (!after && staying.has(identityOf(now)))) return true;
    if (isByTool) return false;
    const growth = now.size - (fileOf(after)?.size ?? 0);
    return growth > 0 && (isAnyGone || growth >= leastChangedSize / BEST_COMPRESSION);
  };
}

/** Whether something that was never kept is gone. */
function isLoss(root: string, { reason, subject }: Gap): boolean {
  if (reason === "unrecorded") return true;
  if (!LOSSES.includes(reason)) return false;
  const path = resolve(root, subject);
  return !entryAt(path) && !entriesIn(dirname(path)).some(({ name }) => name === basename(path));
}
