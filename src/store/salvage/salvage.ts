/** Copies whatever can be read of a damaged store into a new one beside it. The original is only ever read. */
import { existsSync, mkdtempSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { XagentError } from "../../protocol/errors.ts";
import { Sql } from "../database.ts";
import { MIGRATIONS } from "../migrations.ts";
import { copyRows } from "./copy-rows.ts";
import { mendRelations } from "./mend-relations.ts";
import { openDamaged } from "./open-damaged.ts";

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
    const shortenedSessions = current.transaction(() => mendRelations(current));
    const count = (table: string) =>
      current.get<{ count: number }>(`SELECT count(*) AS count FROM ${table}`)?.count ?? 0;
    const report = { sessions: count("sessions"), runs: count("runs"), damagedTables, shortenedSessions };
    current.close();

    const path = original.replace(/\.db$/, `.salvaged-${new Date().toISOString().replace(/\D/g, "")}.db`);
    renameSync(draft, path);
    return { path, ...report };
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
