/** The stats of many names in one folder, as rows of numbers. Nearly all of a scan's time is spent here. */
import { dlopen, ptr } from "bun:ffi";
import { closeSync, constants, lstatSync } from "node:fs";
import { availableParallelism } from "node:os";
import { AT_FDCWD, cString, libc, O_CLOEXEC, O_SEARCH } from "../../../lib/files/libc.ts";

/** A row's columns. Times are in milliseconds. A name that cannot be looked at has a row of zeros. */
export const [MODE, INODE, LINKS, SIZE, BORN_AT, CHANGED_AT, WRITTEN_AT, COLUMNS] = [0, 1, 2, 3, 4, 5, 6, 7];

export function statsByPath(folder: string, names: string[]): Float64Array {
  const rows = new Float64Array(names.length * COLUMNS);
  for (const [index, name] of names.entries()) {
    try {
      const { mode, ino, nlink, size, birthtimeMs, ctimeMs, mtimeMs } = lstatSync(`${folder}/${name}`);
      rows.set([mode, ino, nlink, size, birthtimeMs, ctimeMs, mtimeMs], index * COLUMNS);
    } catch {
      // It is gone, or its folder is closed.
    }
  }
  return rows;
}

/** By number, since glibc has had a function for it only from 2.28. */
const STATX = process.platform === "linux" ? { x64: 332, arm64: 291 }[process.arch as string] : undefined;
const [NO_FOLLOW, NO_AUTOMOUNT] = [0x100, 0x800];
const [BASIC_STATS, BIRTH_TIME] = [0x7ff, 0x800];

/** A third faster than lstat: the kernel resolves one name, not a whole path, and no object is made. */
function statsByDescriptor(call: number): typeof statsByPath | undefined {
  const { syscall } = dlopen("libc.so.6", {
    syscall: { args: ["i32", "i32", "ptr", "i32", "u32", "ptr"], returns: "i32" },
  }).symbols;
  const [name, answer] = [Buffer.alloc(4_096), new DataView(new ArrayBuffer(256))];
  const [nameAt, answerAt] = [ptr(name), ptr(answer)];
  const statx = (fd: number, text: string) => {
    name[name.write(text)] = 0;
    return syscall(call, fd, nameAt, NO_FOLLOW | NO_AUTOMOUNT, BASIC_STATS | BIRTH_TIME, answerAt) === 0;
  };
  // The offsets are those of struct statx, which is the same on every architecture.
  const long = (at: number) => answer.getUint32(at, true) + answer.getInt32(at + 4, true) * 2 ** 32;
  const time = (at: number) => long(at) * 1e3 + answer.getUint32(at + 8, true) / 1e6;
  if (!statx(AT_FDCWD, "/")) return undefined;

  return (folder, names) => {
    const rows = new Float64Array(names.length * COLUMNS);
    const fd = libc.openat(AT_FDCWD, cString(folder), O_SEARCH | constants.O_DIRECTORY | O_CLOEXEC, 0);
    if (fd < 0) return rows;
    let row = 0;
    for (const text of names) {
      if (statx(fd, text)) {
        rows[row + MODE] = answer.getUint16(0x1c, true);
        rows[row + INODE] = long(0x20);
        rows[row + LINKS] = answer.getUint32(0x10, true);
        rows[row + SIZE] = long(0x28);
        rows[row + BORN_AT] = answer.getUint32(0, true) & BIRTH_TIME ? time(0x50) : 0;
        rows[row + CHANGED_AT] = time(0x60);
        rows[row + WRITTEN_AT] = time(0x70);
      }
      row += COLUMNS;
    }
    closeSync(fd);
    return rows;
  };
}

let readStats: typeof statsByPath | undefined;

/** libc is opened at the first call, since most runs never scan. */
export function statsOf(folder: string, names: string[]): Float64Array {
  readStats ??= (STATX && statsByDescriptor(STATX)) || statsByPath;
  return readStats(folder, names);
}

export const digestOf = (rows: Float64Array) => Bun.hash(rows).toString(36);

/** A folder's absolute path, and its names joined by slashes. */
export type FolderNames = [folder: string, names: string];

export const folderDigest = ([folder, names]: FolderNames) => digestOf(statsOf(folder, names.split("/")));

/** Below this, starting a thread costs more than it saves. */
const NAMES_PER_THREAD = 4_000;
const MAX_THREADS = 8;

/** An entry point of the build, by its path from the project's root. */
const WORKER = "./src/features/undo/scan/stats-worker.ts";

/** Reading stats is all system calls, so only more threads make it faster. */
export class StatWorkers implements Disposable {
  readonly #workers: Worker[] = [];

  /** Each folder's digest. `names` is about how many they hold in all. One call at a time. */
  async digests(requests: FolderNames[], names: number): Promise<string[]> {
    const threads = Math.min(Math.floor(names / NAMES_PER_THREAD), availableParallelism(), MAX_THREADS);
    if (threads < 2) return requests.map(folderDigest);
    // Round-robin, since large folders tend to be next to each other.
    const shares = Array.from({ length: threads }, (_, share) => requests.filter((_, at) => at % threads === share));
    const answers = await Promise.all(shares.map((share, thread) => this.#ask(thread, share)));
    return requests.map((_, at) => answers[at % threads]?.[Math.floor(at / threads)] ?? "");
  }

  #ask(thread: number, requests: FolderNames[]): Promise<string[]> {
    this.#workers[thread] ??= new Worker(WORKER);
    const worker = this.#workers[thread];
    return new Promise((resolve, reject) => {
      worker.onmessage = ({ data }) => resolve(data);
      worker.onerror = ({ message }) => reject(new Error(message));
      worker.postMessage(requests);
    });
  }

  [Symbol.dispose]() {
    for (const worker of this.#workers.splice(0)) worker.terminate();
  }
}
