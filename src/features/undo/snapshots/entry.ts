import type { GapReason } from "./schemas.ts";

/** What a path holds, as far as it can be put back. */
type Content =
  { kind: "file"; mode: number; hash: string } | { kind: "link"; target: string } | { kind: "folder"; mode: number };

/** One name in a folder. */
export type Entry = (Content | { kind: "uncovered"; why: GapReason }) & {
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
};

export type Covered = Entry & Content;

export interface Change<Side = Entry> {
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
export const identityOf = ({ inode, bornAt }: Pick<Entry, "inode" | "bornAt">) => `${inode} ${bornAt}`;

export type FileEntry = Extract<Entry, { kind: "file" }>;

/** A file that is too large to read, or closed, is known by its stats. This stands in for its hash. */
export const unreadHash = ({
  inode,
  bornAt,
  size,
  writtenAt,
}: Pick<Entry, "inode" | "bornAt" | "size" | "writtenAt">) => `@${inode}-${Math.round(bornAt)}-${size}-${writtenAt}`;

export const isUnread = ({ hash }: { hash: string }) => hash.startsWith("@");

export const isSameContent = (a: FileEntry, b: FileEntry) =>
  isUnread(a) || isUnread(b) ? unreadHash(a) === unreadHash(b) : a.hash === b.hash;

/** An unread file may have come back as a copy, or a program may have set its time back, which a save never does. */
export function isAsLeft(left: Entry | undefined, now: Entry | undefined): boolean {
  if (left?.kind !== "file" || now?.kind !== "file" || !isUnread(left)) return isSame(left, now);
  const [then, since] = [left.writtenAt ?? 0, now.writtenAt ?? 0];
  const isUntouched = identityOf(left) === identityOf(now) ? since <= then : since === then;
  return isUntouched && left.size === now.size && left.mode === now.mode;
}

export function isSame(a: Entry | undefined, b: Entry | undefined): boolean {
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
