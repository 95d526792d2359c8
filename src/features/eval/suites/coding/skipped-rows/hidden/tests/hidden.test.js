import assert from "node:assert/strict";
import { test } from "node:test";
import { BadCursor } from "../src/cursor.js";
import { page } from "../src/page.js";

const at = (time, ...ids) => ids.map((id) => ({ id, at: time }));
const events = [...at(50, 9, 0, 100, 10), ...at(20, 200), ...at(70, 3)];
const idsOf = ({ items }) => items.map(({ id }) => id);

test("every event comes once, in order, whatever the size of a page", () => {
  for (const limit of [1, 2, 3, 6]) {
    const pages = [page(events, { limit })];
    while (pages.at(-1).next !== null && pages.length < 10) {
      assert.match(pages.at(-1).next, /^[\w-]+$/);
      pages.push(page(events, { limit, cursor: pages.at(-1).next }));
    }
    assert.deepEqual([pages.flatMap(idsOf), pages.length], [[3, 100, 10, 9, 0, 200], 6 / limit]);
  }
});

test("events come and go between pages", () => {
  const { next } = page(events, { limit: 2 });
  const changed = [...events.filter(({ id }) => id !== 100), ...at(50, 300, 301)];
  assert.deepEqual(idsOf(page(changed, { limit: 9, cursor: next })), [10, 9, 0, 200]);
});

test("an old cursor means what it did", () => {
  assert.deepEqual(idsOf(page(events, { limit: 9, cursor: Buffer.from("t:50").toString("base64url") })), [200]);
});

test("nonsense is a BadCursor", () => {
  assert.throws(() => page(events, { limit: 1, cursor: "bm9uc2Vuc2U" }), BadCursor);
});
