import { type Database, SQLiteError, type SQLQueryBindings } from "bun:sqlite";
import type { Sql } from "../database.ts";

/** Search indexes, which are built again from the rest. */
const DERIVED = ["history_pages", "wiki_notes"];
const MAX_ROWID = 2 ** 40;

type Row = SQLQueryBindings[];

/** Gives the names of the tables that lost rows. */
export function copyRows(from: Database, to: Sql): string[] {
  const tables = to.all<{ name: string; wr: number }>(
    "SELECT name, wr FROM pragma_table_list WHERE schema = 'main' AND type = 'table' AND name NOT LIKE 'sqlite%'",
  );
  const damaged = new Set<string>();
  to.run("PRAGMA foreign_keys = OFF");
  to.transaction(() => {
    for (const { name, wr: hasNoRowid } of tables.filter(({ name }) => !DERIVED.includes(name))) {
      const own = to
        .all<{ name: string }>("SELECT name FROM pragma_table_info(?)", name)
        .map(({ name }) => `"${name}"`);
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

/** Yields null where it meets damage, and then feels its way past that, in strides that grow. */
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
