/** Takes paths from one content to another. Each is changed only if, at that moment, it still holds the first. */
import { join } from "node:path";
import { fileError } from "../../core/files/errors.ts";
import { pacer } from "../../core/files/pace.ts";
import { findGuarded } from "../../core/sandbox/git-files.ts";
import { type Change, type Covered, identityOf, isSame, parentOf } from "../../core/snapshots/entry.ts";
import type { Objects } from "../../core/snapshots/objects.ts";
import { isHidden, whyOutside } from "../../core/workspace/boundary.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { Boundary } from "../../protocol/pins.ts";
import type { Gap, GapReason } from "../../protocol/undo.ts";
import { Place } from "./place.ts";

type Move = Change<Covered>;

const OWNER = 0o700;

/** `moves` has each folder before what is in it. It lets other work run meanwhile, but is never stopped halfway. */
export async function restore(moves: Move[], boundary: Boundary, objects: Objects, onDone: (path: string) => void) {
  const pace = pacer();
  const done = new Set<Move>();
  const left = new Map<Move, Gap>();
  const cleared = new Set<Move>();
  /** The mode that a folder is to have in the end. Until then its owner may write in it. */
  const modes = new Map<Move, number>();
  /** Where each file with hard links was first put back. */
  const firstNames = new Map<string, string>();

  const leave = (move: Move, reason: GapReason, subject = move.path) => void left.set(move, { reason, subject });
  function finish(move: Move) {
    done.add(move);
    onDone(move.path);
  }
  async function each(some: Move[], act: (move: Move, place: Place) => void) {
    for (const move of some) {
      await pace();
      try {
        using place = new Place(join(boundary.root, move.path));
        act(move, place);
      } catch (error) {
        leave(move, "failed", `${move.path}: ${messageOf(fileError(error, "It"))}`);
      }
    }
  }
  const pending = () => moves.filter((move) => !done.has(move) && !left.has(move));

  const guarded = findGuarded(boundary);
  for (const move of moves) {
    await pace();
    const path = join(boundary.root, move.path);
    const isFolder = [move.before, move.after].every((side) => !side || side.kind === "folder");
    if (isFolder ? isHidden(boundary, path) : whyOutside(boundary, path, guarded)) leave(move, "protected");
  }

  await each(
    pending().filter(({ before }) => before?.kind === "folder"),
    (move, place) => {
      const { before, after } = move;
      if (before?.kind !== "folder" || isSame(place.content, after)) return;
      if (!isSame(place.content, before)) return leave(move, "changed_since");
      if ((before.mode & OWNER) !== OWNER) place.setFolderMode(before.mode | OWNER);
      if (after?.kind === "folder" || (before.mode & OWNER) !== OWNER)
        modes.set(move, (after?.kind === "folder" ? after : before).mode);
      if (after?.kind === "folder") finish(move);
    },
  );

  // A folder that the run made may have held a file of the person's, which is about to come back.
  const needed = new Set(pending().flatMap(({ path, after }) => (after ? parentOf(path) : [])));
  // All removals come first: where case is ignored, the old name of a renamed file is its new one too.
  await each(
    pending()
      .filter(({ before, after }) => before && before.kind !== after?.kind)
      .reverse(),
    (move, place) => {
      const { before, after } = move;
      if (isSame(place.content, after)) return;
      // A folder's mode was checked above, and may have been opened there.
      const isAsLeft = before?.kind === "folder" ? place.content?.kind === "folder" : isSame(place.content, before);
      if (!isAsLeft) return leave(move, "changed_since");
      if ((before?.kind === "folder" && needed.has(move.path)) || !place.remove()) return leave(move, "not_empty");
      modes.delete(move);
      if (after) cleared.add(move);
      else finish(move);
    },
  );

  await each(
    pending().filter(({ after }) => after),
    (move, place) => {
      const { before, after } = move;
      if (!after || isSame(place.content, after)) return;
      if (!isSame(place.content, cleared.has(move) ? undefined : before)) return leave(move, "changed_since");
      if (!place.hasFolder) return leave(move, "no_folder");
      if (after.kind === "link") place.putLink(after.target);
      if (after.kind === "folder") {
        place.putFolder(after.mode | OWNER);
        if ((after.mode & OWNER) !== OWNER) modes.set(move, after.mode);
      }
      if (after.kind === "file") {
        const file = `${identityOf(after)} ${after.hash} ${after.mode}`;
        const first = after.links > 1 ? firstNames.get(file) : undefined;
        if (first) place.putHardLink(first);
        else place.putFile(objects.get(after.hash), after.mode);
        if (after.links > 1 && !first) firstNames.set(file, place.path);
      }
      finish(move);
    },
  );

  await each(moves.filter((move) => modes.has(move)).reverse(), (move, place) =>
    place.setFolderMode(modes.get(move) ?? OWNER),
  );
  return { done: moves.filter((move) => done.has(move)), leftAlone: moves.flatMap((move) => left.get(move) ?? []) };
}
