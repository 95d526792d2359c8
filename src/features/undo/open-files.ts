/**
 * Files that a run's commands have opened for writing. Each is read as soon as it is closed, so that what anyone saves
 * there later is not taken for the run's, however long the command goes on.
 */
import type { Stats } from "node:fs";
import { entryAt } from "../../lib/paths.ts";
import type { Ledger } from "./ledger.ts";
import type { Covered } from "./snapshots/entry.ts";
import { identityAt } from "./snapshots/look.ts";
import { type Closes, countCloses, hasWriter } from "./writers.ts";

/** A call that was let through and has left no trace after this long has failed, or has written nothing. */
export const CALL_MS = 1_000;
/** A file that is written again and again is read at no more than this rate. */
const BYTES_PER_MS = 1_000;
const SMALL_BYTES = 64_000;

interface OpenFile {
  before: Covered | undefined;
  identity: string | undefined;
  /** The commands that opened it. */
  writers: Set<unknown>;
  opens: number;
  closes: Closes | undefined;
  /** The latest call that was told of in advance, until it is known to have been made. */
  awaited: { stamp: string; at: number } | undefined;
}

/** A folder's other stats change with what is in it. */
const stampOf = (stats: Stats | undefined) =>
  stats?.isFile() ? `${stats.ctimeMs} ${stats.size} ${stats.mode}` : `${stats?.mode}`;

export class OpenFiles implements Disposable {
  readonly #files = new Map<string, OpenFile>();
  readonly #restsUntil = new Map<string, number>();

  constructor(private readonly ledger: Ledger) {}

  get paths() {
    return [...this.#files.keys()];
  }

  has = (path: string) => this.#files.has(path);

  /** Before a command opens a file that exists, or changes a mode. */
  async willChange(path: string, writer: unknown, isWrite: boolean) {
    await this.check(path);
    let file = this.#files.get(path);
    if (!file) {
      const seen = this.ledger.look(path);
      if (!seen.entry) return;
      await this.ledger.keepBefore(path, seen, isWrite ? ["clone"] : []);
      const isOriginal = this.ledger.isOriginal(path, seen.entry);
      file = this.#begin(path, seen.entry, writer);
      // It must be on disk before it is overwritten, in case this process is killed.
      if (isOriginal && isWrite) this.ledger.flush();
    }
    file.writers.add(writer);
    file.opens += Number(isWrite);
    file.awaited = { stamp: stampOf(entryAt(path)), at: Date.now() };
  }

  /** After a command has made a file, or has moved one that it had open. */
  async didOpen(path: string, before: Covered | undefined, writer: unknown) {
    await this.settle(path);
    const stats = entryAt(path);
    if (stats?.isFile() && hasWriter(path) !== false) {
      this.#begin(path, before, writer).opens++;
      return;
    }
    const seen = this.ledger.look(path);
    if (stats && !seen.entry) this.ledger.gap("special", path);
    this.ledger.record(path, before, seen.entry);
    await this.ledger.keepAfter(seen);
  }

  #begin(path: string, before: Covered | undefined, writer: unknown): OpenFile {
    const stats = entryAt(path);
    const closes = stats?.isFile() ? countCloses(path) : undefined;
    const file = {
      before,
      identity: identityAt(stats),
      writers: new Set([writer]),
      opens: 0,
      closes,
      awaited: undefined,
    };
    this.#files.set(path, file);
    this.ledger.record(path, before, before, { isOpen: true });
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
      if (Date.now() < (this.#restsUntil.get(path) ?? 0)) return;
      if (file.opens > 0 && hasWriter(path) !== false) return;
    }
    await this.settle(path);
  }

  /** Takes what the file holds now for the run's result. Gives the commands that may still be writing it. */
  async settle(path: string): Promise<unknown[]> {
    const file = this.#files.get(path);
    if (!file) return [];
    this.#files.delete(path);
    using closes = file.closes;
    const hasClosedAll = (closes?.count ?? 0) >= file.opens;
    const isHeld = closes && hasWriter(path);
    const isOpen = !hasClosedAll && isHeld !== false;
    const seen = this.ledger.look(path);
    // A server may write to its database or its log without ever closing it.
    const hadOtherWriter =
      identityAt(entryAt(path)) !== file.identity || (closes?.count ?? 0) > file.opens || (hasClosedAll && isHeld);
    this.ledger.record(path, file.before, seen.entry, { isUncertain: hadOtherWriter || undefined });
    const read = seen.bytes?.length ?? 0;
    if (read > SMALL_BYTES) this.#restsUntil.set(path, Date.now() + read / BYTES_PER_MS);
    await this.ledger.keepAfter(seen);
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
