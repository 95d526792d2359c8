import { accessSync, constants } from "node:fs";
import { fileError, systemError } from "../../lib/files/errors.ts";
import { MAX_SNAPSHOT_BYTES, type Snapshot, takeSnapshot } from "../../lib/files/read.ts";
import { describeBinary, isBinary } from "../../lib/media/content.ts";
import type { Run } from "../../runtime/feature.ts";
import { lastSeen, stampOf } from "./stamps.ts";

export interface Change {
  before: Snapshot;
  /** Null deletes. */
  bytes: Buffer | null;
  movedFrom?: Snapshot | undefined;
}

/** Making one changes nothing. */
export interface Plan {
  changes: Change[];
  /** What the model is told once it is done. */
  summary: string;
}

/** A file that is about to change. One that the model never read may be changed, but not one that it misremembers. */
export function targetAt(path: string, run: Run, { orLink = false } = {}): Snapshot {
  const target = takeSnapshot(path);
  if (!target.stats) return target;
  if (target.stats.isSymbolicLink()) {
    if (orLink) return target;
    throw fileError(systemError("ELOOP"), path);
  }
  const seen = lastSeen(run, path);
  if (seen !== undefined && seen.stamp !== stampOf(target.stats, target.bytes)) {
    throw new Error(`${path} has changed since you last read it. Read it again, and keep that change.`);
  }
  return target;
}

/** An edit names the text that it replaces. Replacing all could lose what someone saved while a command ran. */
export function assertRead({ path, stats }: Snapshot, run: Run) {
  if (!stats?.isFile() || !lastSeen(run, path)?.unread) return;
  throw new Error(`${path} changed while your command ran. Read it again before you replace or delete all of it.`);
}

/** Renaming over a read-only file would work, and defeat the point of its mode. */
export function assertWritable({ path, stats }: Snapshot) {
  try {
    if (stats?.isFile()) accessSync(path, constants.W_OK);
  } catch (error) {
    throw fileError(error, path);
  }
}

export function contentOf({ path, stats, bytes }: Snapshot): Buffer {
  if (bytes) return bytes;
  if (!stats) throw new Error(`${path} does not exist. Check the path, or create the file with write.`);
  const what = stats.isSymbolicLink() ? "a symlink" : `over ${MAX_SNAPSHOT_BYTES / 1e6} MB`;
  throw new Error(`${path} is ${what}. Change it with a command.`);
}

export function asText(bytes: Buffer, path: string): Buffer {
  if (isBinary(bytes)) throw new Error(`${path} is ${describeBinary(bytes, bytes.length)}.`);
  return bytes;
}
