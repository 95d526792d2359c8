/** Kept content by its hash. What is small is deflated in the database, and what is large is a file in `kept/`. */
import {
  constants,
  copyFileSync,
  readdirSync,
  readFileSync,
  rmSync,
  statSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import { Folders } from "../../../lib/files/folder.ts";
import { openReal } from "../../../lib/files/read.ts";
import { makePrivateFolder } from "../../../lib/home.ts";
import type { Sql } from "../../../store/database.ts";
import { type FileEntry, hashOf, isUnread } from "./entry.ts";

const BATCH = { count: 2_000, bytes: 1_000_000 };
const MEASURED_EVERY = 50;
const MAX_PACKED_BYTES = 256_000;
const FAST = { level: 1, library: "libdeflate" } as const;
const HOUR_MS = 3_600_000;

/** A link keeps a file that is about to lose its name. A clone, where the file system has them, keeps any. */
export type KeepBy = "link" | "clone" | "copy";

export class ObjectStore {
  readonly #waiting = new Map<string, Uint8Array<ArrayBuffer>>();
  #waitingBytes = 0;
  #storedBytes: number | undefined;
  #inserts = 0;

  constructor(
    private readonly sql: Sql,
    private readonly folder: string,
  ) {}

  /** It can be read back after `flush`. */
  put(hash: string, bytes: Uint8Array) {
    if (this.#waiting.has(hash)) return;
    this.#waiting.set(hash, bytes as Uint8Array<ArrayBuffer>);
    this.#waitingBytes += bytes.length;
  }

  putJson(value: unknown): string {
    const bytes = Buffer.from(JSON.stringify(value));
    const hash = hashOf(bytes);
    this.put(hash, bytes);
    return hash;
  }

  get isDue() {
    return this.#waiting.size >= BATCH.count || this.#waitingBytes >= BATCH.bytes;
  }

  flush() {
    if (this.#waiting.size === 0) return;
    this.sql.transaction(() => {
      for (const [hash, bytes] of this.#waiting) {
        // Pruning spares what a live run has used lately, for that run may hold it only in memory.
        if (this.sql.run("UPDATE objects SET used_at = ? WHERE hash = ?", Date.now(), hash).changes > 0) continue;
        if (bytes.length <= MAX_PACKED_BYTES) {
          this.#insert(hash, Bun.deflateSync(bytes, FAST), 0);
        } else {
          writeFileSync(this.#newFile(hash), bytes, { mode: 0o600 });
          this.#insert(hash, new Uint8Array(), bytes.length);
        }
      }
    });
    this.#waiting.clear();
    this.#waitingBytes = 0;
  }

  /** Keeps a file without reading it, in the first of the ways that works. Returns that way. */
  putFile(path: string, entry: FileEntry, ways: KeepBy[]): KeepBy | undefined {
    return ways.find((way) => {
      const kept = this.#newFile(entry.hash);
      try {
        if (way === "link") link(path, kept);
        else copy(path, kept, entry, way === "clone" ? constants.COPYFILE_FICLONE_FORCE : constants.COPYFILE_FICLONE);
        if (!this.#isIntact(entry)) throw new Error("It has changed meanwhile.");
      } catch {
        this.remove(entry.hash);
        return false;
      }
      this.#insert(entry.hash, new Uint8Array(), entry.size);
      return true;
    });
  }

  #insert(hash: string, packed: Uint8Array, fileBytes: number) {
    this.sql.run("INSERT OR REPLACE INTO objects VALUES (?, ?, ?, ?)", hash, Date.now(), packed, fileBytes);
    // To measure costs more than to store, so a few small objects are only counted.
    if (this.#storedBytes === undefined || ++this.#inserts % MEASURED_EVERY === 0) this.#storedBytes = undefined;
    else this.#storedBytes += packed.length + fileBytes;
  }

  pathOf = (hash: string) => join(this.folder, hash);

  /** Never writes to what is there, which could be another name of the person's file. */
  #newFile(hash: string): string {
    makePrivateFolder(this.folder);
    rmSync(this.pathOf(hash), { force: true });
    return this.pathOf(hash);
  }

  /** A kept link may have other names, through which it can be written. */
  #isIntact({ hash, size, writtenAt }: FileEntry): boolean {
    const stats = statSync(this.pathOf(hash), { throwIfNoEntry: false });
    return !!stats?.isFile() && stats.size === size && Math.round(stats.mtimeMs) === writtenAt;
  }

  hasHash = (hash: string) => this.#waiting.has(hash) || !!this.sql.get("SELECT 1 FROM objects WHERE hash = ?", hash);

  has = (entry: FileEntry) => this.hasHash(entry.hash) && (!isUnread(entry) || this.#isIntact(entry));

  get(hash: string): Buffer {
    const row = this.sql.get<{ packed: Uint8Array<ArrayBuffer>; file_bytes: number }>(
      "SELECT packed, file_bytes FROM objects WHERE hash = ?",
      hash,
    );
    if (!row) throw new Error("A part of the snapshot is missing from snapshots.db.");
    if (row.file_bytes > 0 || isUnread({ hash })) {
      const bytes = readFileSync(this.pathOf(hash));
      if (!isUnread({ hash }) && hashOf(bytes) !== hash) throw new Error(`${this.pathOf(hash)} is damaged.`);
      return bytes;
    }
    const { buffer, byteOffset, length } = Bun.inflateSync(row.packed);
    return Buffer.from(buffer, byteOffset, length);
  }

  getJson = <Value>(hash: string): Value => JSON.parse(this.get(hash).toString());

  remove(hash: string) {
    this.sql.run("DELETE FROM objects WHERE hash = ?", hash);
    rmSync(this.pathOf(hash), { force: true });
    this.#storedBytes = undefined;
  }

  /** What a killed process, or a deleted database, has left in the folder. */
  removeStrayFiles() {
    for (const name of statSync(this.folder, { throwIfNoEntry: false }) ? readdirSync(this.folder) : []) {
      const changedAt = statSync(this.pathOf(name), { throwIfNoEntry: false })?.ctimeMs ?? 0;
      if (changedAt < Date.now() - HOUR_MS && !this.hasHash(name)) this.remove(name);
    }
  }

  /** Of the database and the files together, with what is still to be flushed. */
  get bytes(): number {
    this.#storedBytes ??= this.sql.value<number>(
      `SELECT (page_count - freelist_count) * page_size + (SELECT total(file_bytes) FROM objects WHERE file_bytes > 0)
       FROM pragma_page_count, pragma_freelist_count, pragma_page_size`,
    );
    return (this.#storedBytes ?? 0) + this.#waitingBytes;
  }

  /** Another connection may have stored or pruned something. */
  measureAgain() {
    this.#storedBytes = undefined;
  }
}

function link(path: string, to: string) {
  using folders = new Folders();
  folders.reach(dirname(path)).link(basename(path), folders.reach(dirname(to)), basename(to));
}

function copy(path: string, to: string, { writtenAt = 0 }: FileEntry, flags: number) {
  using file = openReal(path);
  copyFileSync(`/dev/fd/${file.fd}`, to, flags);
  utimesSync(to, new Date(), new Date(writtenAt));
}
