/** Removes a session so that none of its text stays on disk. */
import { readdirSync } from "node:fs";
import { join } from "node:path";
import { Sql } from "./database.ts";
import { sessionTable } from "./sessions.ts";

/** A deleted row stays in the search index, in free pages and in the log, until each is written anew. */
export function eraseDeleted(sql: Sql) {
  sql.run("INSERT INTO history_words (history_words) VALUES ('optimize')");
  sql.vacuum();
}

/** `xagent doctor --salvage` leaves copies of the store beside it. */
export function eraseFromSalvaged(stateDir: string, sessionId: string) {
  for (const name of readdirSync(stateDir).filter((name) => /^xagent\.salvaged-\d+\.db$/.test(name))) {
    const sql = new Sql(join(stateDir, name));
    using _open = { [Symbol.dispose]: () => sql.close() };
    if (!sql.get("SELECT 1 FROM sessions WHERE id = ?", sessionId)) continue;
    sessionTable(sql).remove(sessionId);
    eraseDeleted(sql);
  }
}
