/** What one path holds: how it is read, stored and compared. */

import { readlinkSync, type Stats } from "node:fs";
import { openReal } from "../../../lib/files/read.ts";
import { entryAt } from "../../../lib/paths.ts";
import type { GapReason } from "./gaps.ts";

/** What a path holds, as far as it can be put back. */
type Content =
  { kind: "file"; mode: number; hash: string } | { kind: "link"; target: string } | { kind: "folder"; mode: number };

interface EntryStats {
  /** Differs whenever the file system says that the entry has changed. */
  stamp: string;
  /** Read so soon after a change that another could follow under the same stamp. */
  racy?: true | undefined;
  inode: number;
  /** Zero where the file system does not say. */
  bornAt: number;
  links: number;
  size: number;
  /** In whole milliseconds. 0.1.0 did not store it. */
  writtenAt?: number;
}

export const NO_STATS: EntryStats = { stamp: "", inode: 0, bornAt: 0, links: 0, size: 0 };

/** One name in a folder. */
export type PathEntry = (Content | { kind: "uncovered"; why: GapReason }) & EntryStats;

export type RestorableEntry = PathEntry & Content;

export interface PathChange<Side = PathEntry> {
  /** From the workspace's root. In an added folder, absolute. */
  path: string;
  before: Side | undefined;
  after: Side | undefined;
}

/** No file gets a set-ID bit back, since it may come back under another owner. */
export const keptMode = (kind: "file" | "folder", mode: number) => mode & (kind === "file" ? 0o777 : 0o7777);

export const hashOf = (bytes: Uint8Array) => Bun.SHA256.hash(bytes, "base64url");

export const pathIn = (folder: string, name: string) => (folder ? `${folder}/${name}` : name);

export const parentOf = (path: string) => path.slice(0, Math.max(0, path.lastIndexOf("/")));

/** The folders that lead to a path, innermost first. The root is "". */
export const foldersAbove = (path: string): string[] => (path ? [parentOf(path), ...foldersAbove(parentOf(path))] : []);

/** An inode's number alone is soon used again. */
export const identityOf = ({ inode, bornAt }: Pick<PathEntry, "inode" | "bornAt">) => `${inode} ${bornAt}`;

export type FileEntry = Extract<PathEntry, { kind: "file" }>;

/** A file that is too large to read, or closed, is known by its stats. This replaces its hash. */
export const unreadHash = ({ inode, bornAt, size, writtenAt }: EntryStats) =>
  `@${inode}-${Math.round(bornAt)}-${size}-${writtenAt}`;

export const isUnread = ({ hash }: { hash: string }) => hash.startsWith("@");

export const isSameContent = (a: FileEntry, b: FileEntry) =>
  isUnread(a) || isUnread(b) ? unreadHash(a) === unreadHash(b) : a.hash === b.hash;

/** An unread file may have come back as a copy, or a program may have set its time back, which a save never does. */
export function isAsLeft(left: PathEntry | undefined, now: PathEntry | undefined): boolean {
  if (left?.kind !== "file" || now?.kind !== "file" || !isUnread(left)) return isSame(left, now);
  const [then, since] = [left.writtenAt ?? 0, now.writtenAt ?? 0];
  const isUntouched = identityOf(left) === identityOf(now) ? since <= then : since === then;
  return isUntouched && left.size === now.size && left.mode === now.mode;
}

export function isSame(a: PathEntry | undefined, b: PathEntry | undefined): boolean {
  switch (a?.kind) {
    case "file":
      return b?.kind === "file" && isSameContent(a, b) && a.mode === b.mode;
    case "link":
      return b?.kind === "link" && a.target === b.target;
    case "folder":
      return b?.kind === "folder" && a.mode === b.mode;
    case "uncovered":
      return b?.kind === "uncovered" && a.stamp === b.stamp;
    case undefined:
      return b === undefined;
  }
}

export interface EntryWithBytes {
  /** Undefined for nothing, and for a pipe, socket or device. */
  entry?: RestorableEntry | undefined;
  bytes?: Buffer;
}

export const identityAt = (stats: Stats | undefined) =>
  stats && identityOf({ inode: stats.ino, bornAt: stats.birthtimeMs });

export function readEntry(path: string, maxBytes: number, stats = entryAt(path)): EntryWithBytes {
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
