import { type BigIntStats, lstatSync } from "node:fs";
import { fileError } from "./errors.ts";
import { openReal } from "./open.ts";

export const MAX_SNAPSHOT_BYTES = 32_000_000;

/** What was at a real path at one moment. */
export interface Snapshot {
  path: string;
  /** Undefined if there was nothing. */
  stats?: BigIntStats;
  /** Undefined also for a symlink, and for a file over the limit. */
  bytes?: Buffer;
}

export function takeSnapshot(path: string): Snapshot {
  const stats = statsOf(path);
  if (!stats || stats.isSymbolicLink()) return { path, stats };
  using file = openReal(path);
  const size = Number(file.stats.size);
  return { path, stats: file.stats, bytes: size <= MAX_SNAPSHOT_BYTES ? file.readAt(0, size) : undefined };
}

export function isUnchanged({ path, stats }: Snapshot): boolean {
  const now = statsOf(path);
  return (["dev", "ino", "size", "mtimeNs", "ctimeNs"] as const).every((key) => now?.[key] === stats?.[key]);
}

function statsOf(path: string): BigIntStats | undefined {
  try {
    return lstatSync(path, { bigint: true, throwIfNoEntry: false });
  } catch (error) {
    throw fileError(error, path);
  }
}
