import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { test } from "node:test";
import { run } from "../src/cli.js";
import { newList } from "../src/list.js";

function fiveItems() {
  const list = newList();
  for (const text of "abcde") run(list, ["add", text]);
  return list;
}

test("removes each item once, and one undo brings them back", () => {
  const list = fiveItems();
  const { exitCode, text } = run(list, ["remove", "5", "1", "5"]);
  assert.deepEqual([exitCode, list.items.map(({ id }) => id)], [0, [2, 3, 4]]);
  assert.match(text, /\b2\b/);
  run(list, ["undo"]);
  assert.deepEqual(list, fiveItems());
});

test("a failure changes nothing", () => {
  const list = fiveItems();
  const codes = [[], ["1", "x"], ["1", "9"]].map((ids) => run(list, ["remove", ...ids]).exitCode);
  assert.deepEqual([codes, list], [[2, 2, 1], fiveItems()]);
});

test("each language has a singular and a plural", () => {
  const words = (ids, language) => run(fiveItems(), ["remove", ...ids], language).text.replace(/\d/g, "");
  const all = ["en", "es"].flatMap((language) => [words(["4"], language), words(["4", "5"], language)]);
  assert.equal(new Set(all).size, 4);
});

test("it has its file, and its place in both lists", () => {
  assert.ok(existsSync("src/commands/remove.js"));
  assert.equal(run(newList(), []).text, "Usage: todo add|done|remove|undo");
  assert.match(readFileSync("docs/commands.md", "utf8"), /`done.*\n\| *`remove.*\n\| *`undo/);
});
