import { firstLine } from "../../lib/text.ts";
import type { Services } from "../../runtime/services.ts";
import { excerpt, matchAll } from "../../store/full-text.ts";
import type { Store } from "../../store/store.ts";
import { catchUp } from "./indexing.ts";

/** Words that are on more pages than this tell them little apart, and ranking costs for each page. */
const MAX_RANKED = 1_000;

const PAGES = "SELECT rowid AS id FROM history_words WHERE history_words MATCH ? ORDER BY";

function bestPages({ sql }: Store, match: string) {
  const newest = sql.all<{ id: number }>(`${PAGES} rowid DESC LIMIT ${MAX_RANKED}`, match);
  if (newest.length === MAX_RANKED) return newest;
  return sql.all<{ id: number }>(`${PAGES} bm25(history_words, 0, 1), rowid DESC`, match);
}

/** The best page of each run that has every word on one page. Without a project, of them all. */
export function search({ store, redactor }: Services, query: string, projectId: string | undefined, limit: number) {
  const words = matchAll(query);
  if (!words) return [];
  catchUp(store);
  const match = `words: (${words})${projectId ? ` AND project: "${projectId}"` : ""}`;
  const best = new Map<string, { page: number; text: string }>();
  for (const { id } of bestPages(store, match)) {
    const row = store.sql.get<{ runId: string; page: number; text: string }>(
      "SELECT run_id AS runId, page, text FROM history_pages WHERE id = ?",
      id,
    );
    if (row) best.getOrInsert(row.runId, row);
    if (best.size === limit) break;
  }
  return [...best].map(([runId, { page, text }]) => {
    const { sessionId, goal, title, status, startedAt, workspaceRoot } = store.runs.get(runId);
    // A key may have been added to xagent since the run was recorded.
    const request = firstLine(redactor.maskOwn(title ?? goal), 100);
    const found = excerpt(redactor.maskOwn(text), query);
    return { runId, sessionId, request, status, startedAt, workspaceRoot, page, excerpt: found };
  });
}
