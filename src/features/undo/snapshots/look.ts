/** What one path holds now. */
import { readlinkSync, type Stats } from "node:fs";
import { openReal } from "../../../lib/files/read.ts";
import { entryAt } from "../../../lib/paths.ts";
import { type Covered, hashOf, identityOf, keptMode, unreadHash } from "./entry.ts";

export interface Seen {
  /** Undefined for nothing, and for a pipe, socket or device. */
  entry?: Covered | undefined;
  bytes?: Buffer;
}

export const identityAt = (stats: Stats | undefined) =>
  stats && identityOf({ inode: stats.ino, bornAt: stats.birthtimeMs });

export function look(path: string, maxBytes: number, stats = entryAt(path)): Seen {
  if (!stats) return {};
  const { ino: inode, birthtimeMs: bornAt, nlink: links, size } = stats;
  const facts = { stamp: "", inode, bornAt, links, size, writtenAt: Math.round(stats.mtimeMs) };
  if (stats.isDirectory()) return { entry: { kind: "folder", mode: keptMode("folder", stats.mode), ...facts } };
  const file = { kind: "file", mode: keptMode("file", stats.mode), ...facts } as const;
  try {
    if (stats.isSymbolicLink()) return { entry: { kind: "link", target: readlinkSync(path), ...facts } };
    if (stats.isFile() && size <= maxBytes) {
      // Through no link, so that a swap since the path was named cannot bring in what a hidden file holds.
      using opened = openReal(path);
      const bytes = opened.readAt(0, size);
      return { entry: { ...file, size: bytes.length, hash: hashOf(bytes) }, bytes };
    }
  } catch {
    // It is closed to its owner, or has just gone.
  }
  return stats.isFile() ? { entry: { ...file, hash: unreadHash(facts) } } : {};
}
