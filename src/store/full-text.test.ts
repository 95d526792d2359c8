import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { excerpt, matchAll, searchable } from "./full-text.ts";
import { MIGRATIONS } from "./migrations.ts";

const db = new Database(":memory:");
for (const migration of MIGRATIONS) db.run(migration);

function finds(text, query) {
  db.run("INSERT OR REPLACE INTO wiki_words (rowid, title, words) VALUES (1, '', ?)", [searchable(text)]);
  const match = matchAll(query);
  return match !== undefined && db.query("SELECT 1 FROM wiki_words WHERE wiki_words MATCH ?").get(match) !== null;
}

const SYNTAX = [
  '"',
  "*",
  "(",
  ")",
  ":",
  "^",
  "-",
  "+",
  ",",
  "{",
  "}",
  " ",
  "\0",
  "\ud800",
  "＂",
  "AND",
  "OR",
  "NOT",
  "NEAR",
  "title",
  "é",
  "語",
];
const anyText = fc.oneof(fc.string({ unit: "binary" }), fc.string({ unit: fc.constantFrom(...SYNTAX) }));

test("no query is syntax, and none fails", async () => {
  await fc.assert(
    fc.property(anyText, (query) => {
      expect(finds("zzzzqq", `${query} OR absent`)).toBe(false);
      expect(finds(`needle ${query.toWellFormed()}`, `needle ${query}`)).toBe(true);
    }),
    { seed: 9, numRuns: 500 },
  );
});

test("any stretch of Chinese or Japanese is found, in its own order", async () => {
  const text = "数据库迁移失败了。サーバーの設定を変更しました";
  for (const query of ["库", "迁移", "据库迁移失", "サーバー", "ｻｰﾊﾞｰ", "設定を変更", "迁移，設定"])
    expect(finds(text, query)).toBe(true);
  for (const query of ["移迁", "数库", "サバ"]) expect(finds(text, query)).toBe(false);
  expect(finds("Redis缓存を使う", "redis")).toBe(true);
});

test("case, accents and endings do not matter", () => {
  expect(finds("The Café's migrations failed", "cafe MIGRATION failing")).toBe(true);
  expect([finds("see src/a_b.ts", "a_b.ts"), finds("b then a", "a_b")]).toEqual([true, false]);
});

test("an excerpt is short, whole, and from the line with most of the query", async () => {
  const text = `a cache\n${"🙂 ".repeat(500)}the caches were flushed ${"x ".repeat(500)}\nflush`;
  expect(excerpt(text, "cache flushing")).toMatch(/^….*the caches were flushed.*…$/);
  await fc.assert(
    fc.property(fc.string({ unit: "grapheme", size: "large" }), anyText, (text, query) => {
      const found = excerpt(text, query);
      expect([found.isWellFormed(), found.length <= 242, text.includes(found.replace(/^…|…$/g, ""))]).toEqual([
        true,
        true,
        true,
      ]);
    }),
    { seed: 9, numRuns: 100 },
  );
});
