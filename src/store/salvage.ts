/** Copies whatever can be read of a damaged store into a new one beside it. The original is only ever read. */

import { Database, SQLiteError, type SQLQueryBindings } from "bun:sqlite";
import {
  closeSync,
  copyFileSync,
  existsSync,
  mkdtempSync,
  openSync,
  readFileSync,
  renameSync,
  rmSync,
  statSync,
  truncateSync,
  writeSync,
} from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, tryOr } from "../lib/errors.ts";
import { XagentError } from "../protocol/errors.ts";
import { Sql } from "./database.ts";
import { MIGRATIONS } from "./migrations.ts";

export function salvageStore(original: string) {
  if (!existsSync(original))
    throw new XagentError("not_found", `There is no store at ${original}, so nothing to salvage.`);
  const scratch = mkdtempSync(join(dirname(original), "salvage-"));
  try {
    using damaged = openDamaged(original, scratch);
    const draft = join(scratch, "salvaged.db");
    const sql = new Sql(draft, MIGRATIONS.slice(0, damaged.format));
    const damagedTables = copyRows(damaged.db, sql);
    sql.close();

    const current = new Sql(draft);
    const shortenedSessions = current.transaction(() => repairRelations(current));
    const count = (table: string) => current.value<number>(`SELECT count(*) FROM ${table}`) ?? 0;
    const report = { sessions: count("sessions"), runs: count("runs"), damagedTables, shortenedSessions };
    current.close();

    const path = original.replace(/\.db$/, `.salvaged-${new Date().toISOString().replace(/\D/g, "")}.db`);
    renameSync(draft, path);
    return { path, ...report };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}

const PAGE_BYTES = 4096;
const PAGE_COUNT_AT = 28;

/** Opens a copy of the file, first repairing what SQLite needs before it will read anything. */
function openDamaged(original: string, scratch: string) {
  const copy = join(scratch, "damaged.db");
  for (const suffix of ["", "-wal"]) if (existsSync(original + suffix)) copyFileSync(original + suffix, copy + suffix);
  const damaged = tryOr(() => open(copy), undefined);
  if (damaged) return refuseNewer(damaged, original);
  restoreSchema(copy, join(scratch, "template.db"));
  try {
    return open(copy);
  } catch (error) {
    throw new XagentError(
      "storage",
      `Nothing in ${original} can be read (${messageOf(error)}). Restore a backup, or move it aside.`,
    );
  }
}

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

function refuseNewer(damaged: ReturnType<typeof open>, original: string) {
  if (damaged.format <= MIGRATIONS.length) return damaged;
  damaged.db.close();
  throw new XagentError(
    "storage",
    `${original} was written by a newer xagent (format ${damaged.format}). Salvage it with that one.`,
  );
}

/** The first migration puts each table on the same page in every store, so a new store's header and schema fit any. */
function restoreSchema(path: string, templatePath: string) {
  const template = new Sql(templatePath, MIGRATIONS.slice(0, 1));
  const pages = template.column<number>("SELECT pageno FROM dbstat WHERE name = 'sqlite_schema'");
  template.close();
  const bytes = readFileSync(templatePath);
  const pageCount = Math.ceil(Math.max(statSync(path).size, bytes.length) / PAGE_BYTES);
  bytes.writeUInt32BE(pageCount, PAGE_COUNT_AT);
  truncateSync(path, pageCount * PAGE_BYTES);
  const fd = openSync(path, "r+");
  for (const at of pages.map((page) => (page - 1) * PAGE_BYTES)) writeSync(fd, bytes, at, PAGE_BYTES, at);
  closeSync(fd);
}

/** Search indexes, which are built again from the rest. */
const DERIVED = ["history_pages", "wiki_notes"];
const MAX_ROWID = 2 ** 40;

type Row = SQLQueryBindings[];

/** Returns the names of the tables that lost rows. */
function copyRows(from: Database, to: Sql): string[] {
  const tables = to.all<{ name: string; wr: number }>(
    "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'",
  );
  const damaged = new Set<string>();
  to.run("PRAGMA foreign_keys = OFF");
  to.transaction(() => {
    for (const { name, wr: hasNoRowid } of tables.filter(({ name }) => !DERIVED.includes(name))) {
      const own = to.column<string>("SELECT name FROM pragma_table_info(?)", name).map((column) => `"${column}"`);
      const columns = [...(hasNoRowid ? [] : ["rowid"]), ...own];
      const insert = `INSERT OR IGNORE INTO ${name} (${columns}) VALUES (${columns.map(() => "?")})`;
      const jsonAt = ['"json"', '"pins"', '"usage"'].map((column) => columns.indexOf(column)).find((at) => at >= 0);
      // Numbered, since a table's own key would otherwise come back under the same name as its rowid.
      const select = `SELECT ${columns.map((column, at) => `${column} AS c${at}`)} FROM ${name}`;
      for (const row of readableRows(from, select, !hasNoRowid)) {
        const isWhole = row && (jsonAt === undefined || to.get("SELECT 1 WHERE json_valid(?)", row[jsonAt] ?? null));
        if (!isWhole || to.run(insert, ...row).changes === 0) damaged.add(name);
      }
    }
  });
  return [...damaged];
}

/** Yields null where it meets damage, and then skips ahead in growing steps until it can read again. */
function* readableRows(from: Database, select: string, hasRowid: boolean): Generator<Row | null> {
  for (let after = 0, misses = 0; after < MAX_ROWID; after += Math.ceil(1.01 ** misses++)) {
    try {
      using rows = from.prepare<Record<string, SQLQueryBindings>, []>(
        hasRowid ? `${select} WHERE rowid > ${after}` : select,
      );
      for (const row of rows.iterate()) {
        yield Object.values(row);
        if (Number(row.c0) > after) [after, misses] = [Number(row.c0), 0];
      }
      return;
    } catch (error) {
      if (!(error instanceof SQLiteError)) throw error;
      yield null;
      if (!hasRowid) return;
    }
  }
}

/**
 * Makes the rows that survived agree with each other, so that every session that is left can go on. Returns the number
 * of sessions whose conversation lost its end.
 */
function repairRelations(sql: Sql): number {
  // A session whose own row is lost is known from its runs.
  sql.run(`
    INSERT OR IGNORE INTO sessions (id, kind, workspace_root, working_directory, first_line, leaf_id, created_at, updated_at)
    SELECT session_id, pins ->> 'kind', pins ->> 'workspaceRoot', pins ->> 'workingDirectory', substr(goal, 1, 100),
      (SELECT max(id) FROM entries WHERE session_id = runs.session_id), started_at, started_at
    FROM runs JOIN run_terms ON run_id = id WHERE parent_run_id IS NULL ORDER BY started_at`);
  sql.run("DELETE FROM runs WHERE id NOT IN (SELECT run_id FROM run_terms)");
  for (const { table, rowid } of sql.all<{ table: string; rowid: number | null }>("PRAGMA foreign_key_check")) {
    const orphans = rowid === null ? "session_id NOT IN (SELECT id FROM sessions)" : `rowid = ${rowid}`;
    sql.run(`DELETE FROM ${table} WHERE ${orphans}`);
  }
  sql.run("UPDATE runs SET is_indexed = 0");

  sql.run("CREATE INDEX entries_by_parent ON entries (parent_id)");
  sql.run(`
    WITH RECURSIVE whole (id) AS (
      SELECT id FROM entries WHERE parent_id IS NULL UNION SELECT entries.id FROM entries JOIN whole ON parent_id = whole.id
    ) DELETE FROM entries WHERE id NOT IN whole`);
  sql.run("DROP INDEX entries_by_parent");
  // Back to a point where no call is waiting for its result.
  return sql.run(`
    UPDATE sessions SET leaf_id = (
      SELECT max(id) FROM entries WHERE session_id = sessions.id AND (kind = 'request' OR (kind = 'reply' AND NOT EXISTS (
        SELECT 1 FROM json_each(entries.json, '$.blocks') WHERE value ->> 'type' = 'call')))
    ) WHERE leaf_id IS NOT NULL AND leaf_id NOT IN (SELECT id FROM entries)`).changes;
}
