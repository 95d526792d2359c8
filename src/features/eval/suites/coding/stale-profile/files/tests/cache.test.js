import assert from "node:assert/strict";
import { test } from "node:test";
import { createCache } from "../src/cache.js";

test("shares a load, and keeps its value until it expires", async () => {
  let time = 0;
  let loads = 0;
  const cache = createCache({ load: async () => ++loads, ttl: 10, now: () => time });
  assert.deepEqual(await Promise.all([cache.get("a"), cache.get("a")]), [1, 1]);
  time = 9;
  assert.equal(await cache.get("a"), 1);
  time = 10;
  assert.equal(await cache.get("a"), 2);
});
