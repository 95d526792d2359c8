/**
 * Reads the same file that a real path named when it was checked, or fails. A link that was swapped in since is not
 * followed.
 */

import {
  type BigIntStats,
  closeSync,
  constants,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readFileSync,
  readlinkSync,
  readSync,
  statfsSync,
} from "node:fs";
import { dirname } from "node:path";
import { realPath } from "../paths.ts";
import { assertRegular, fileError, systemError } from "./errors.ts";

const IS_MAC = process.platform === "darwin";
/** macOS can refuse a link in any part of a path. Linux refuses one only in the last. */
const O_NOFOLLOW_ANY = 0x2000_0000;
const FLAGS =
  constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOCTTY | (IS_MAC ? O_NOFOLLOW_ANY : constants.O_NOFOLLOW);

const PROC_SUPER_MAGIC = 0x9fa0;

export type OpenFile = ReturnType<typeof asOpenFile>;

export function openReal(path: string): OpenFile {
  let fd: number | undefined;
  try {
    if (showsProcessMemory(path)) throw new Error(`${path} is hidden: a process's environment and memory hold keys.`);
    // Merely opening a device or a pipe can disturb it.
    assertRegular(lstatSync(path, { bigint: true }), path);
    fd = openSync(path, FLAGS);
    if (!IS_MAC && !kernelNames(fd, path)) throw systemError("ELOOP");
    const stats = fstatSync(fd, { bigint: true });
    assertRegular(stats, path);
    return asOpenFile(fd, stats, path);
  } catch (error) {
    if (fd !== undefined) closeSync(fd);
    throw fileError(error, path);
  }
}

/** Of any process: the shell that started the agent holds the same keys. */
const showsProcessMemory = (path: string) =>
  /\/(environ|mem|kcore)$/.test(path) && statfsSync(dirname(path)).type === PROC_SUPER_MAGIC;

const kernelNames = (fd: number, path: string) =>
  [path, `${path} (deleted)`].includes(readlinkSync(`/proc/self/fd/${fd}`));

function asOpenFile(fd: number, stats: BigIntStats, path: string) {
  /** For a long scan that reuses one buffer. The result is shorter than `buffer` only at the file's end. */
  const readInto = (buffer: Buffer, position: number) => {
    let filled = 0;
    try {
      while (filled < buffer.length) {
        const count = readSync(fd, buffer, filled, buffer.length - filled, position + filled);
        if (count === 0) break;
        filled += count;
      }
    } catch (error) {
      throw fileError(error, path);
    }
    return buffer.subarray(0, filled);
  };
  const readAt = (position: number, length: number) => readInto(Buffer.allocUnsafe(length), position);
  return { ...autoClose(fd), stats, readInto, readAt };
}

/** For `using`: the descriptor is closed at the end of the block. */
export const autoClose = (fd: number) => ({ fd, [Symbol.dispose]: () => closeSync(fd) });

/** Reads a regular file of at most `maxBytes`, and nothing else. It closes the descriptor. */
export function readIfSmall(fd: number, maxBytes: number): Buffer | undefined {
  using _file = autoClose(fd);
  const stats = fstatSync(fd);
  return stats.isFile() && stats.size <= maxBytes ? readFileSync(fd) : undefined;
}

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

/** Empty unless it is a plain file, since a command may have put a pipe there. */
export function textOrEmpty(path: string): string {
  if (!existsSync(path)) return "";
  try {
    using file = openReal(realPath(path));
    return file.readAt(0, Math.min(Number(file.stats.size), MAX_SNAPSHOT_BYTES)).toString();
  } catch {
    return "";
  }
}
