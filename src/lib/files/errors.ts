import type { BigIntStats } from "node:fs";
import { codeOf, messageOf } from "../errors.ts";

const CAUSES: Record<string, string> = {
  ENOENT: "does not exist",
  ENOTDIR: "has a part that is not a folder",
  ELOOP: "leads through a symlink that loops, or that appeared during this call",
  EACCES: "is closed by its permissions, or by its folder's",
  EPERM: "is protected by the operating system",
  EROFS: "is on a read-only file system",
  ENOSPC: "cannot be written: the disk is full",
  EDQUOT: "cannot be written: the disk quota is used up",
  ENAMETOOLONG: "has too long a name",
  EBUSY: "is a mount point, which cannot be replaced",
  EAGAIN: "has nothing to read without waiting",
};

export const systemError = (code: string) => Object.assign(new Error(code), { code });

/** Puts a system error in words, keeping its code. Any other error already is in words. */
export function fileError(error: unknown, path: string): unknown {
  const code = codeOf(error);
  if (!code?.startsWith("E")) return error;
  return Object.assign(new Error(`${path} ${CAUSES[code] ?? `cannot be used (${messageOf(error)})`}.`), { code });
}

export function assertRegular(stats: BigIntStats, path: string) {
  if (stats.isFile()) return;
  if (stats.isSymbolicLink()) throw systemError("ELOOP");
  if (stats.isDirectory()) throw new Error(`${path} is a folder, not a file.`);
  const kind = stats.isFIFO() ? "named pipe" : stats.isSocket() ? "socket" : "device";
  throw new Error(`${path} is a special file (a ${kind}), not a regular one.`);
}
