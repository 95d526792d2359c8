/** Asks Linux who is writing a file. The supervisor tells when a command opens one, but not when it is done with it. */
import { dlopen } from "bun:ffi";
import { closeSync, constants, openSync } from "node:fs";
import { constants as system } from "node:os";
import { cString, errno, O_CLOEXEC } from "../../lib/files/libc.ts";

const [F_SETSIG, F_SETLEASE, F_RDLCK] = [10, 1024, 0];
const [IN_CLOSE_WRITE, IN_OPEN, IN_DONT_FOLLOW] = [0x8, 0x20, 0x200_0000];
const EVENT_BYTES = 16;

const open = () =>
  dlopen("libc.so.6", {
    fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
    read: { args: ["i32", "ptr", "usize"], returns: "i32" },
    inotify_init1: { args: ["i32"], returns: "i32" },
    inotify_add_watch: { args: ["i32", "ptr", "u32"], returns: "i32" },
    inotify_rm_watch: { args: ["i32", "i32"], returns: "i32" },
  }).symbols;

let libc: ReturnType<typeof open> | undefined;

/** A read lease is refused while anyone has the file open for writing. Undefined where no lease is to be had. */
export function hasWriter(path: string): boolean | undefined {
  libc ??= open();
  let fd: number | undefined;
  try {
    fd = openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW);
    // Whoever opens the file while the lease lasts has this process sent a signal. The usual one would end it.
    libc.fcntl(fd, F_SETSIG, system.signals.SIGURG);
    return libc.fcntl(fd, F_SETLEASE, F_RDLCK) < 0 && (errno() === system.errno.EAGAIN || undefined);
  } catch {
    return undefined;
  } finally {
    if (fd !== undefined) closeSync(fd);
  }
}

export interface Closes extends Disposable {
  /** How often a writer has closed the file. It stays zero if the kernel has no watch to spare. */
  readonly count: number;
}

/** One for the process, since closing one takes the kernel many milliseconds. */
let inotify: number | undefined;
/** By watch. Two names of a file get the same one. */
const counters = new Map<number, Set<{ count: number }>>();
const events = Buffer.alloc(EVENT_BYTES * 256);

function readEvents() {
  for (let length = events.length; length === events.length; ) {
    length = libc?.read(inotify ?? -1, events, events.length) ?? 0;
    for (let at = 0; at < length; at += EVENT_BYTES + events.readUInt32LE(at + 12)) {
      if (!(events.readUInt32LE(at + 4) & IN_CLOSE_WRITE)) continue;
      for (const counter of counters.get(events.readInt32LE(at)) ?? []) counter.count++;
    }
  }
}

export function countCloses(path: string): Closes {
  libc ??= open();
  inotify ??= libc.inotify_init1(constants.O_NONBLOCK | O_CLOEXEC);
  readEvents();
  // Opens are watched only to stand between two closes, which the kernel would otherwise merge.
  const watch = libc.inotify_add_watch(inotify, cString(path), IN_CLOSE_WRITE | IN_OPEN | IN_DONT_FOLLOW);
  const counter = { count: 0 };
  const sharing = counters.getOrInsert(watch, new Set()).add(counter);
  return {
    get count() {
      readEvents();
      return counter.count;
    },
    [Symbol.dispose]() {
      sharing.delete(counter);
      if (sharing.size === 0 && counters.delete(watch)) libc?.inotify_rm_watch(inotify ?? -1, watch);
    },
  };
}
