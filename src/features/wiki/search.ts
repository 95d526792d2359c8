/**
 * Lists, searches and links notes, through an index in the store. Each use first updates the index from the files,
 * so an edit by any program is seen at once.
 */

import { type BigIntStats, lstatSync } from "node:fs";
import { join } from "node:path";
import { entriesIn } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { excerpt, matchAll, searchable } from "../../store/full-text.ts";
import { linkResolver, outline } from "./markdown.ts";
import { MAX_NOTE_BYTES, readNote } from "./notes.ts";
import { isNoteName, wikiFolder } from "./paths.ts";

const MAX_ENTRIES = 50_000;
const OPENING_CHARS = 1_000;

export function listNotes(services: Services) {
  refreshIndex(services);
  return services.store.sql
    .all<Record<"path" | "title" | "opening" | "links" | "updatedAt", string>>(
      "SELECT path, title, opening, links, updated_at AS updatedAt FROM wiki_notes ORDER BY path",
    )
    .map((row) => ({ ...row, links: JSON.parse(row.links) as string[] }));
}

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
    .map((note) => ({ ...note, excerpt: excerpt(indexedText(services, note.path), query) }));
}

export function linksOf(services: Services, path: string, text: string) {
  const notes = listNotes(services);
  const resolve = linkResolver(notes);
  const { title, links } = outline(path, text);
  const linking = notes.filter(
    (note) => note.path !== path && note.links.some((to) => resolve(note.path, to) === path),
  );
  return {
    title,
    links: links.map((target) => ({ target, path: resolve(path, target) })),
    backlinks: linking.map((note) => note.path),
  };
}

function refreshIndex(services: Services) {
  const { sql } = services.store;
  const files = scan(wikiFolder(services.home));
  const forget = (path: string) => {
    sql.run("DELETE FROM wiki_words WHERE rowid = (SELECT id FROM wiki_notes WHERE path = ?)", path);
    sql.run("DELETE FROM wiki_notes WHERE path = ?", path);
  };

  const rows = sql.all<{ path: string; stamp: string }>("SELECT path, stamp FROM wiki_notes");
  const indexed = new Map(rows.map(({ path, stamp }) => [path, stamp]));
  for (const { path } of rows) if (!files.has(path)) sql.transaction(() => forget(path));
  for (const [path, stats] of files) {
    if (indexed.get(path) === stampOf(stats)) continue;
    const text = stats.size > MAX_NOTE_BYTES ? "" : indexedText(services, path);
    const { title, links } = outline(path, text);
    sql.transaction(() => {
      forget(path);
      const opening = cutEnd(text, OPENING_CHARS);
      const note = [path, stampOf(stats), title, opening, JSON.stringify(links), stats.mtime.toISOString()];
      const { lastInsertRowid } = sql.run("INSERT INTO wiki_notes VALUES (NULL, ?, ?, ?, ?, ?, ?)", ...note);
      const words = [lastInsertRowid, searchable(`${title}\n${path}`), searchable(text)];
      sql.run("INSERT INTO wiki_words (rowid, title, words) VALUES (?, ?, ?)", ...words);
    });
  }
}

export function clearIndex({ store: { sql } }: Services) {
  sql.transaction(() => {
    sql.run("INSERT INTO wiki_words (wiki_words) VALUES ('delete-all')");
    sql.run("DELETE FROM wiki_notes");
  });
}

/** Links are not followed, and names that start with a dot belong to editors and to git. */
function scan(root: string): Map<string, BigIntStats> {
  const found = new Map<string, BigIntStats>();
  const folders = [""];
  let entries = 0;
  for (const folder of folders) {
    for (const entry of entriesIn(join(root, folder))) {
      if (++entries > MAX_ENTRIES) {
        throw new XagentError("invalid_config", `${root} holds over ${MAX_ENTRIES} files. Move some out of it.`);
      }
      if (/^\.|\p{Cc}/u.test(entry.name)) continue;
      const path = join(folder, entry.name);
      if (entry.isDirectory()) folders.push(path);
      if (!isNoteName(path)) continue;
      const stats = lstatSync(join(root, path), { bigint: true, throwIfNoEntry: false });
      if (stats?.isFile()) found.set(path, stats);
    }
  }
  return found;
}

const stampOf = ({ ino, size, mtimeNs, ctimeNs }: BigIntStats) => [ino, size, mtimeNs, ctimeNs].join(" ");

/** A note that cannot be read is listed by its name. Reading it says why. */
function indexedText(services: Services, path: string): string {
  try {
    return readNote(services, { path, file: join(wikiFolder(services.home), path) }).text;
  } catch {
    return "";
  }
}
