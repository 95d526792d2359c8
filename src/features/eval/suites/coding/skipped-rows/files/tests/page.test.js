import assert from "node:assert/strict";
import { test } from "node:test";
import { page } from "../src/page.js";

test("goes from the newest to the oldest", () => {
  const events = [1, 2, 3].map((id) => ({ id, at: id * 100 }));
  const first = page(events, { limit: 2 });
  assert.deepEqual(first.items, [events[2], events[1]]);
  assert.deepEqual(page(events, { limit: 2, cursor: first.next }), { items: [events[0]], next: null });
});
