/** Makes the rows that survived agree with each other, so that every session that is left can go on. */
import type { Sql } from "../database.ts";

/** Gives the number of sessions whose conversation lost its end. */
export function mendRelations(sql: Sql): number {
  // A session whose own row is lost is known from its runs.
  sql.run(`
    INSERT OR IGNORE INTO sessions (id, kind, workspace_root, working_directory, first_line, leaf_id, created_at, updated_at)
    SELECT session_id, pins ->> 'kind', pins ->> 'workspaceRoot', pins ->> 'workingDirectory', substr(goal, 1, 100),
      (SELECT max(id) FROM entries WHERE session_id = runs.session_id), started_at, started_at
    FROM runs JOIN run_terms ON run_id = id WHERE parent_run_id IS NULL ORDER BY started_at`);
  sql.run("DELETE FROM runs WHERE id NOT IN (SELECT run_id FROM run_terms)");
  for (const { table, rowid } of sql.all<{ table: string; rowid: number | null }>("PRAGMA foreign_key_check")) {
    sql.run(
      `DELETE FROM ${table} WHERE ${rowid === null ? "session_id NOT IN (SELECT id FROM sessions)" : `rowid = ${rowid}`}`,
    );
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
