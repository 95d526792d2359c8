/**
 * Changes a set of files, all or none. New content is written beside its target and renamed over it, so no reader sees
 * half a file, and no existing file is ever written to: a hard link from elsewhere keeps the old content.
 */
import { type BigIntStats, fchmodSync, fchownSync, fstatSync, writeFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { messageOf } from "../errors.ts";
import { newId } from "../ids.ts";
import { fileError } from "./errors.ts";
import { type Folder, Folders } from "./folder.ts";
import { autoClose, isUnchanged, type Snapshot } from "./read.ts";

export interface FileWrite {
  /** The write is refused if this is no longer what the path holds. */
  target: Snapshot;
  /** Null deletes. */
  bytes: Uint8Array | null;
  /** The mode and owner to give it. By default, those of the file that it replaces. */
  like?: Pick<BigIntStats, "mode" | "uid" | "gid"> | undefined;
  /** Hard links that are to share the new content. */
  otherNames?: Snapshot[];
}

/** One name's change. `staged` is the temporary name of its new content, and `kept` that of its old. */
interface Step {
  target: Snapshot;
  folder: Folder;
  name: string;
  staged?: string;
  kept?: string;
  isDone?: boolean;
}

export const temporaryName = () => `.${newId("edit")}.tmp`;

/** Returns the stats of each file written, by path. It never yields, so nothing in this process can come between. */
export function writeFiles(writes: FileWrite[]): Map<string, BigIntStats> {
  using folders = new Folders();
  const steps: Step[] = [];
  const written = new Map<string, BigIntStats>();
  const begin = (target: Snapshot, staged?: string) => {
    const folder = folders.reach(dirname(target.path), { create: true });
    const step: Step = { target, folder, name: basename(target.path), staged };
    steps.push(step);
    return step;
  };

  try {
    for (const { target, bytes, like, otherNames = [] } of writes) {
      naming(target, () => {
        if (bytes === null) return void begin(target);
        const staged = temporaryName();
        const { folder } = begin(target, staged);
        const replaced = target.stats?.isFile() ? target.stats : undefined;
        const stats = fill(folder.createFile(staged), bytes, like ?? replaced);
        for (const other of otherNames) {
          const alias = temporaryName();
          folder.link(staged, begin(other, alias).folder, alias);
        }
        written.set(target.path, stats);
      });
    }
    const changed = steps.find(({ target }) => !isUnchanged(target));
    if (changed) throw new Error(`${changed.target.path} changed during this call. Read it again.`);
    for (const step of steps) naming(step.target, () => swapIn(step, step === steps.at(-1)));
  } catch (error) {
    throw new Error(`${messageOf(error)} ${rollBack(steps, folders)}`);
  }
  for (const { folder, kept } of steps) if (kept) succeeds(() => folder.removeFile(kept));
  return written;
}

function fill(fd: number, bytes: Uint8Array, like: FileWrite["like"]): BigIntStats {
  using _file = autoClose(fd);
  writeFileSync(fd, bytes);
  const keptOwner = like && succeeds(() => fchownSync(fd, Number(like.uid), Number(like.gid)));
  // A set-user-ID bit must not pass to another owner.
  fchmodSync(fd, like ? Number(like.mode) & (keptOwner ? 0o7777 : 0o777) : 0o666 & ~process.umask());
  return fstatSync(fd, { bigint: true });
}

function swapIn(step: Step, isLast: boolean) {
  const { target, folder, name, staged } = step;
  // Nothing can fail after the last step, so it needs no way back.
  if (target.stats && !(isLast && staged)) {
    const kept = temporaryName();
    // A second name leaves the file in place meanwhile. Not every file system has them.
    if (!staged || !succeeds(() => folder.link(name, folder, kept))) folder.rename(name, kept);
    step.kept = kept;
  }
  if (staged) folder.rename(staged, name);
  step.isDone = true;
}

/** Returns a sentence on the state that the files are left in. */
function rollBack(steps: Step[], folders: Folders): string {
  const stuck: string[] = [];
  for (const { target, folder, name, staged, kept, isDone } of steps.toReversed()) {
    const isRestored = kept
      ? succeeds(() => folder.rename(kept, name))
      : !isDone || succeeds(() => folder.removeFile(name));
    if (!isRestored) stuck.push(kept ? `${target.path} (its old content is beside it, in ${kept})` : target.path);
    // Renaming one name of a file onto another leaves both.
    else if (kept) succeeds(() => folder.removeFile(kept));
    if (staged) succeeds(() => folder.removeFile(staged));
  }
  for (const { parent, name } of folders.created.toReversed()) succeeds(() => parent.removeFolder(name));
  return stuck.length === 0 ? "Nothing was changed." : `These could not be put back: ${stuck.join(", ")}.`;
}

function naming({ path }: Snapshot, work: () => void) {
  try {
    work();
  } catch (error) {
    throw fileError(error, path);
  }
}

function succeeds(work: () => unknown): boolean {
  try {
    work();
    return true;
  } catch {
    return false;
  }
}
