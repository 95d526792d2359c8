/** Takes paths from one content to another. Each is changed only if, at that moment, it still holds the first. */
import { resolve } from "node:path";
import { messageOf } from "../../../lib/errors.ts";
import { fileError } from "../../../lib/files/errors.ts";
import { rebuiltPart } from "../../../lib/rebuilt.ts";
import { pacer } from "../../../lib/wait.ts";
import { identityOf, isAsLeft, isSame, type PathChange, parentOf, type RestorableEntry } from "../store/entry.ts";
import type { Gap, GapReason } from "../store/gaps.ts";
import type { OpenPath, PathHandle } from "./path-handle.ts";

/** `before` is what the path should hold now, and `after` what it is to hold. */
export type Move = PathChange<RestorableEntry>;

export type SkippedMoves = Map<Move, Gap>;

const OWNER = 0o700;

/** `moves` has each folder before what is in it. It lets other work run meanwhile, but is never stopped halfway. */
export async function restore(moves: Move[], root: string, openPath: OpenPath, onDone?: (move: Move) => void) {
  const pace = pacer();
  const done = new Set<Move>();
  const left: SkippedMoves = new Map();
  const cleared = new Set<Move>();
  /** The mode that a folder is to have in the end. Until then its owner may write in it. */
  const modes = new Map<Move, number>();
  /** Where each file with hard links was first put back. */
  const firstNames = new Map<string, string>();

  const leave = (move: Move, reason: GapReason, subject = move.path) => void left.set(move, { reason, subject });
  function finish(move: Move) {
    done.add(move);
    onDone?.(move);
  }
  async function each(some: Move[], act: (move: Move, handle: PathHandle) => void) {
    for (const move of some) {
      await pace();
      try {
        using handle = openPath(resolve(root, move.path), [move.before, move.after]);
        act(move, handle);
      } catch (error) {
        leave(move, "failed", `${move.path}: ${messageOf(fileError(error, "It"))}`);
      }
    }
  }
  const pending = () => moves.filter((move) => !done.has(move) && !left.has(move));

  await each(
    pending().filter(({ before }) => before?.kind === "folder"),
    (move, handle) => {
      const { before, after } = move;
      if (before?.kind !== "folder" || isSame(handle.content, after)) return;
      if (!isSame(handle.content, before)) return leave(move, "changed_since");
      if ((before.mode & OWNER) !== OWNER) handle.setFolderMode(before.mode | OWNER);
      if (after?.kind === "folder" || (before.mode & OWNER) !== OWNER)
        modes.set(move, (after?.kind === "folder" ? after : before).mode);
      if (after?.kind === "folder") finish(move);
    },
  );

  // A folder that the run made may have held a file of the person's, which is about to come back.
  const needed = new Set(pending().flatMap(({ path, after }) => (after ? parentOf(path) : [])));
  const holdingRebuilt = new Set<string>();
  // All removals come first: where case is ignored, the old name of a renamed file is its new one too.
  await each(
    pending()
      .filter(({ before, after }) => before && before.kind !== after?.kind)
      .reverse(),
    (move, handle) => {
      const { before, after } = move;
      if (isSame(handle.content, after)) return;
      // A folder's mode was checked above, and may have been opened there.
      const isUntouched =
        before?.kind === "folder" ? handle.content?.kind === "folder" : isAsLeft(before, handle.content);
      if (!isUntouched) return leave(move, "changed_since");
      if (before?.kind === "folder" && needed.has(move.path)) return leave(move, "not_empty");
      if (!handle.remove()) {
        const isRebuilt = (name: string) => holdingRebuilt.has(`${move.path}/${name}`) || rebuiltPart(name, () => true);
        if (!after && handle.names.every(isRebuilt)) holdingRebuilt.add(move.path);
        return leave(move, holdingRebuilt.has(move.path) ? "rebuilt" : "not_empty");
      }
      modes.delete(move);
      if (after) cleared.add(move);
      else finish(move);
    },
  );

  await each(
    pending().filter(({ after }) => after),
    (move, handle) => {
      const { before, after } = move;
      if (!after) return;
      const file = after.kind === "file" && after.links > 1 && `${identityOf(after)} ${after.hash} ${after.mode}`;
      // A mode that came back under one name has come back under all.
      if (isSame(handle.content, after)) return file && firstNames.has(file) ? finish(move) : undefined;
      if (!isAsLeft(cleared.has(move) ? undefined : before, handle.content)) return leave(move, "changed_since");
      if (!handle.hasFolder) return leave(move, "no_folder");
      if (after.kind === "folder") {
        handle.put({ ...after, mode: after.mode | OWNER });
        if ((after.mode & OWNER) !== OWNER) modes.set(move, after.mode);
      } else if (file) {
        handle.put(after, firstNames.get(file));
        firstNames.getOrInsert(file, resolve(root, move.path));
      } else {
        handle.put(after);
      }
      finish(move);
    },
  );

  await each(moves.filter((move) => modes.has(move)).reverse(), (move, handle) =>
    handle.setFolderMode(modes.get(move) ?? OWNER),
  );
  return { done: moves.filter((move) => done.has(move)), left };
}
