/** Full-text search with FTS5: prepares text for the index, turns words into a query, and excerpts a match. */
import { head, tail } from "../lib/text.ts";

/** FTS5 takes a whole run of these for one word. Set apart, each is a word, and any stretch of them a phrase. */
const UNSPACED = /[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}]/gu;
const WORD = /[\p{L}\p{N}]+/gu;
const [CHARS_BEFORE, CHARS_AFTER] = [60, 180];

export const searchable = (text: string) => text.normalize("NFKC").replace(UNSPACED, " $& ");

/** Every part of the query must be found, each as a phrase. Undefined if it has no letter or digit. */
export function matchAll(query: string): string | undefined {
  const parts = query.split(/[\s、。，；！？]+/).map((part) => searchable(part).replace(/["\p{Cc}]/gu, " "));
  const phrases = parts.flatMap((part) => (part.match(WORD) ? `"${part}"` : []));
  return [...new Set(phrases)].join(" ").toWellFormed() || undefined;
}

const folded = (text: string) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

/** A little of the line that has most of the query. FTS5 matches stems, so a word's beginning counts too. */
export function excerpt(text: string, query: string): string {
  const words = folded(query).match(WORD) ?? [];
  const needles = [...words, ...words.map((word) => word.slice(0, Math.max(3, word.length - 4)))];
  let best = { line: "", found: [] as string[] };
  for (const line of text.split("\n")) {
    const plain = folded(line);
    const found = needles.filter((needle) => plain.includes(needle));
    if (!best.line.trim() || found.length > best.found.length) best = { line, found };
  }
  const { line, found } = best;
  const plain = folded(line);
  // Folding changes lengths, so the place is carried over in proportion.
  const at = Math.floor((plain.indexOf(found[0] ?? "") * line.length) / (plain.length || 1));
  const upTo = head(line, at);
  const [before, after] = [tail(upTo, CHARS_BEFORE), head(line.slice(upTo.length), CHARS_AFTER)];
  const goesOn = upTo.length + after.length < line.length;
  return `${before === upTo ? "" : "…"}${before}${after}${goesOn ? "…" : ""}`.trim();
}
