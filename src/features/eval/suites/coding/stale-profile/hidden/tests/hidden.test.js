import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate as settle } from "node:timers/promises";
import { createCache } from "../src/cache.js";
import { createProfiles } from "../src/profiles.js";

/** A cache whose first load was forgotten while under way, and whose second is under way too. */
async function overtaken() {
  const loads = [];
  const load = () => new Promise((resolve, reject) => loads.push({ resolve, reject }));
  const cache = createCache({ load, ttl: 10, now: () => 0 });
  cache.get("a").catch(() => {});
  await settle();
  cache.forget("a");
  const second = cache.get("a");
  await settle();
  assert.equal(loads.length, 2);
  return { cache, loads, second };
}

test("a failure is not kept", async () => {
  let loads = 0;
  const load = async () => (++loads === 1 ? Promise.reject(new Error("timeout")) : "fine");
  const cache = createCache({ load, ttl: 10, now: () => 0 });
  await assert.rejects(cache.get("a"), /timeout/);
  assert.equal(await cache.get("a"), "fine");
});

test("a forgotten load that ends last is not kept", async () => {
  const { cache, loads, second } = await overtaken();
  loads[1].resolve("new");
  await second;
  loads[0].resolve("old");
  await settle();
  assert.equal(await cache.get("a"), "new");
});

test("a forgotten load that fails leaves the next one shared", async () => {
  const { cache, loads } = await overtaken();
  loads[0].reject(new Error("timeout"));
  await settle();
  cache.get("a");
  await settle();
  assert.equal(loads.length, 2);
});

test("a read during the write, by either kind of id, does not keep the old name", async () => {
  let row = { name: "Old" };
  const profiles = createProfiles({
    read: async () => row,
    async write(_, change) {
      await settle();
      row = change;
    },
  });
  await Promise.all([profiles.rename(7, "New"), profiles.profile(7), profiles.profile("7")]);
  assert.deepEqual([await profiles.profile(7), await profiles.profile("7")], [{ name: "New" }, { name: "New" }]);
});
