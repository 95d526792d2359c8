/** Opens a copy of a damaged file, first mending what SQLite needs before it will read anything. */
import { Database } from "bun:sqlite";
import {
  closeSync,
  copyFileSync,
  existsSync,
  openSync,
  readFileSync,
  statSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import { Sql } from "../database.ts";
import { MIGRATIONS } from "../migrations.ts";

const PAGE_BYTES = 4096;
const PAGE_COUNT_AT = 28;

function open(path: string) {
  const db = new Database(path);
  try {
    // With this, SQLite also accepts a file that is shorter than its header says.
    db.run("PRAGMA writable_schema = ON");
    const format = db.query<{ user_version: number }, []>("PRAGMA user_version").get()?.user_version ?? 0;
    const tables = db.query("SELECT name FROM sqlite_schema").all();
    if (format < 1 || tables.length === 0) throw new Error("it has no tables");
    return { db, format, [Symbol.dispose]: () => db.close() };
  } catch (error) {
    db.close();
    throw error;
  }
}

export function openDamaged(original: string, scratch: string) {
  const copy = join(scratch, "damaged.db");
  for (const suffix of ["", "-wal"]) if (existsSync(original + suffix)) copyFileSync(original + suffix, copy + suffix);
  try {
    return refuseNewer(open(copy), original);
  } catch (error) {
    if (error instanceof XagentError) throw error;
  }
  graftSchema(copy, join(scratch, "donor.db"));
  try {
    return open(copy);
  } catch (error) {
    throw new XagentError(
      "storage",
      `Nothing in ${original} can be read (${messageOf(error)}). Restore a backup, or move it aside.`,
    );
  }
}

function refuseNewer(damaged: ReturnType<typeof open>, original: string) {
  if (damaged.format <= MIGRATIONS.length) return damaged;
  damaged.db.close();
  throw new XagentError(
    "storage",
    `${original} was written by a newer xagent (format ${damaged.format}). Salvage it with that one.`,
  );
}

/** The first migration puts each table on the same page in every store, so a new store's header and schema fit any. */
function graftSchema(path: string, donorPath: string) {
  const donor = new Sql(donorPath, MIGRATIONS.slice(0, 1));
  const pages = donor.all<{ pageno: number }>("SELECT pageno FROM dbstat WHERE name = 'sqlite_schema'");
  donor.close();
  const bytes = readFileSync(donorPath);
  const pageCount = Math.ceil(Math.max(statSync(path).size, bytes.length) / PAGE_BYTES);
  bytes.writeUInt32BE(pageCount, PAGE_COUNT_AT);
  truncateSync(path, pageCount * PAGE_BYTES);
  const fd = openSync(path, "r+");
  for (const { pageno } of pages)
    writeSync(fd, bytes, (pageno - 1) * PAGE_BYTES, PAGE_BYTES, (pageno - 1) * PAGE_BYTES);
  closeSync(fd);
}
