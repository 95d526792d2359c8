/** A run is indexed once, after it has settled, so no step waits for this. */

import { projectOf } from "../../sandbox/git/workspace.ts";
import { DamagedSession } from "../../store/damage.ts";
import { searchable } from "../../store/full-text.ts";
import type { Store } from "../../store/store.ts";
import { pagesOf } from "./pages.ts";

const UNINDEXED = "ended_at IS NOT NULL AND NOT is_indexed";
/** Few enough that a live run in another process is not kept long from the store's lock. */
const RUNS_AT_ONCE = 20;

export function indexRun(store: Store, runId: string) {
  const { sql } = store;
  store.transaction(() => {
    if (sql.run(`UPDATE runs SET is_indexed = 1 WHERE id = ? AND ${UNINDEXED}`, runId).changes === 0) return;
    const { config } = store.runs.terms(runId);
    if (config.kind !== "main") return;
    const project = projectOf(config.sandbox).id;
    for (const [at, text] of pagesOf(store, runId).entries()) {
      const page = sql.run("INSERT INTO history_pages (run_id, page, text) VALUES (?, ?, ?)", runId, at + 1, text);
      const words = [page.lastInsertRowid, project, searchable(text)];
      sql.run("INSERT INTO history_words (rowid, project, words) VALUES (?, ?, ?)", ...words);
    }
  });
}

/** For the runs whose process died. */
export function catchUp(store: Store) {
  for (;;) {
    const runs = store.sql.all<{ id: string }>(
      `SELECT id FROM runs WHERE ${UNINDEXED} ORDER BY ended_at LIMIT ${RUNS_AT_ONCE}`,
    );
    if (runs.length === 0) return;
    store.transaction(() => {
      for (const { id } of runs) {
        try {
          indexRun(store, id);
        } catch (error) {
          if (!(error instanceof DamagedSession)) throw error;
        }
      }
    });
  }
}
