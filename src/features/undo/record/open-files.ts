/**
 * Files that a run's commands have opened for writing. Each is read as soon as it is closed, so that what anyone saves
 * there later is not mistaken for the run's, however long the command goes on.
 */

import { dlopen } from "bun:ffi";
import { constants, openSync, type Stats } from "node:fs";
import { constants as system } from "node:os";
import { cString, errno, O_CLOEXEC } from "../../../lib/files/libc.ts";
import { autoClose } from "../../../lib/files/read.ts";
import { entryAt } from "../../../lib/paths.ts";
import { identityAt, type RestorableEntry } from "../store/entry.ts";
import type { ChangeLog } from "./change-log.ts";

/** A call that was let through and has left no trace after this long has failed, or has written nothing. */
export const CALL_MS = 1_000;
/** A file that is written again and again is read at no more than this rate. */
const BYTES_PER_MS = 1_000;
const SMALL_BYTES = 64_000;

interface WatchedFile {
  before: RestorableEntry | undefined;
  identity: string | undefined;
  /** The commands that opened it. */
  writers: Set<unknown>;
  opens: number;
  closes: ReturnType<typeof countCloses> | undefined;
  /** The latest call that was reported in advance, until it is known to have been made. */
  awaited?: { stamp: string; at: number } | undefined;
}

/** A folder's other stats change with what is in it. */
const stampOf = (stats: Stats | undefined) =>
  stats?.isFile() ? `${stats.ctimeMs} ${stats.size} ${stats.mode}` : `${stats?.mode}`;

export class OpenFiles implements Disposable {
  readonly #files = new Map<string, WatchedFile>();
  readonly #nextReadAt = new Map<string, number>();

  constructor(private readonly log: ChangeLog) {}

  get paths() {
    return [...this.#files.keys()];
  }

  has = (path: string) => this.#files.has(path);

  /** Before a command opens a file that exists, or changes a mode. */
  async willChange(path: string, writer: unknown, isWrite: boolean) {
    await this.check(path);
    let file = this.#files.get(path);
    if (!file) {
      const seen = this.log.read(path);
      if (!seen.entry) return;
      await this.log.keepBefore(path, seen, isWrite ? ["clone"] : []);
      const isOriginal = this.log.isOriginal(path, seen.entry);
      file = this.#begin(path, seen.entry, writer);
      // It must be on disk before it is overwritten, in case this process is killed.
      if (isOriginal && isWrite) this.log.flush();
    }
    file.writers.add(writer);
    file.opens += Number(isWrite);
    file.awaited = { stamp: stampOf(entryAt(path)), at: Date.now() };
  }

  /** After a command has made a file, or has moved one that it had open. */
  async didOpen(path: string, before: RestorableEntry | undefined, writer: unknown) {
    await this.settle(path);
    const stats = entryAt(path);
    if (stats?.isFile() && hasWriter(path) !== false) {
      this.#begin(path, before, writer).opens++;
      return;
    }
    const seen = this.log.read(path);
    if (stats && !seen.entry) this.log.gap("special", path);
    this.log.record(path, before, seen.entry);
    await this.log.keepAfter(seen);
  }

  #begin(path: string, before: RestorableEntry | undefined, writer: unknown): WatchedFile {
    const stats = entryAt(path);
    const closes = stats?.isFile() ? countCloses(path) : undefined;
    const file = { before, identity: identityAt(stats), writers: new Set([writer]), opens: 0, closes };
    this.#files.set(path, file);
    this.log.record(path, before, before, { isOpen: true });
    return file;
  }

  /** The supervisor makes one call at a time, so the next shows that the last has been made. */
  async wasMade(path: string) {
    const file = this.#files.get(path);
    if (file) file.awaited = undefined;
    await this.check(path);
  }

  /** Reads the file if it has been closed. */
  async check(path: string) {
    const file = this.#files.get(path);
    if (!file) return;
    const stats = entryAt(path);
    if (identityAt(stats) === file.identity) {
      const { awaited } = file;
      if (awaited?.stamp === stampOf(stats) && Date.now() - awaited.at < CALL_MS) return;
      if (Date.now() < (this.#nextReadAt.get(path) ?? 0)) return;
      if (file.opens > 0 && hasWriter(path) !== false) return;
    }
    await this.settle(path);
  }

  /** Records what the file holds now as the run's result. Returns the commands that may still be writing it. */
  async settle(path: string): Promise<unknown[]> {
    const file = this.#files.get(path);
    if (!file) return [];
    this.#files.delete(path);
    using closes = file.closes;
    const hasClosedAll = (closes?.count ?? 0) >= file.opens;
    const isHeld = closes && hasWriter(path);
    const isOpen = !hasClosedAll && isHeld !== false;
    const seen = this.log.read(path);
    // A server may write to its database or its log without ever closing it.
    const hadOtherWriter =
      identityAt(entryAt(path)) !== file.identity || (closes?.count ?? 0) > file.opens || (hasClosedAll && isHeld);
    this.log.record(path, file.before, seen.entry, { isUncertain: hadOtherWriter || undefined });
    const read = seen.bytes?.length ?? 0;
    if (read > SMALL_BYTES) this.#nextReadAt.set(path, Date.now() + read / BYTES_PER_MS);
    await this.log.keepAfter(seen);
    return isOpen ? [...file.writers] : [];
  }

  /** Whatever a command started has ended with it. */
  async writerEnded(writer: unknown) {
    for (const [path, { writers }] of this.#files)
      if (writers.delete(writer) && writers.size === 0) await this.settle(path);
  }

  [Symbol.dispose]() {
    for (const { closes } of this.#files.values()) closes?.[Symbol.dispose]();
    this.#files.clear();
  }
}

const [F_SETSIG, F_SETLEASE, F_RDLCK] = [10, 1024, 0];
const [IN_CLOSE_WRITE, IN_OPEN, IN_DONT_FOLLOW] = [0x8, 0x20, 0x200_0000];
const EVENT_BYTES = 16;

const openLibc = () =>
  dlopen("libc.so.6", {
    fcntl: { args: ["i32", "i32", "i32"], returns: "i32" },
    read: { args: ["i32", "ptr", "usize"], returns: "i32" },
    inotify_init1: { args: ["i32"], returns: "i32" },
    inotify_add_watch: { args: ["i32", "ptr", "u32"], returns: "i32" },
    inotify_rm_watch: { args: ["i32", "i32"], returns: "i32" },
  }).symbols;

let libc: ReturnType<typeof openLibc> | undefined;

/**
 * The supervisor reports when a command opens a file, but not when it closes it, so this asks Linux. A read lease is
 * refused while anyone has the file open for writing. Undefined where leases are not available.
 */
function hasWriter(path: string): boolean | undefined {
  libc ??= openLibc();
  try {
    using file = autoClose(openSync(path, constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW));
    // Whoever opens the file while the lease lasts has this process sent a signal. The usual one would end it.
    libc.fcntl(file.fd, F_SETSIG, system.signals.SIGURG);
    return libc.fcntl(file.fd, F_SETLEASE, F_RDLCK) < 0 && (errno() === system.errno.EAGAIN || undefined);
  } catch {
    return undefined;
  }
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

/** How often a writer has closed the file. It stays zero if the kernel has no watch to spare. */
function countCloses(path: string) {
  libc ??= openLibc();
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
