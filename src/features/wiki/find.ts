import type { Services } from "../../runtime/services.ts";
import { excerpt, matchAll } from "../../store/full-text.ts";
import { refreshIndex, textOrNothing } from "./catalogue.ts";

/** A word in a note's title or path counts for more than one in its text. */
const BEST_NOTES = `
  SELECT path, wiki_notes.title, updated_at AS updatedAt FROM wiki_words JOIN wiki_notes ON id = wiki_words.rowid
  WHERE wiki_words MATCH ? ORDER BY bm25(wiki_words, 5, 1), path LIMIT ?`;

export function findNotes(services: Services, query: string, limit: number) {
  const match = matchAll(query);
  if (!match) return [];
  refreshIndex(services);
  return services.store.sql
    .all<{ path: string; title: string; updatedAt: string }>(BEST_NOTES, match, limit)
    .map((note) => ({ ...note, excerpt: excerpt(textOrNothing(services, note.path), query) }));
}
