import assert from "node:assert/strict";
import { test } from "node:test";
import { withLock } from "../src/lock.js";
import { pick } from "../src/orders.js";
import { adjust, count } from "../src/stock.js";
import { MemoryDisk } from "./disk.js";

test("changes to one item take turns, also after one fails", async () => {
  const disk = new MemoryDisk();
  const changes = [2, -5, 3].map((change) => adjust(disk, "nut", change).catch((error) => error.name));
  const late = changes[0].then(() => adjust(disk, "nut", 10));
  assert.deepEqual(await Promise.all([...changes, late]), [2, "RangeError", 5, 15]);
  assert.deepEqual([await count(disk, "nut"), await count(disk, "bolt")], [15, 0]);
});

test("another key does not wait", async () => {
  assert.equal(await withLock("a", () => withLock("b", async () => "inner")), "inner");
});

test("picking goes on past a shortage", async () => {
  assert.deepEqual(await pick(new MemoryDisk({ nut: "1" }), ["bolt", "nut", "nut"]), ["bolt", "nut"]);
});

test("picking stops at a broken disk", async () => {
  const disk = new MemoryDisk({ nut: "1", bolt: "1" });
  const get = disk.get.bind(disk);
  disk.get = (key, callback) => (key === "washer" ? setImmediate(callback, new Error("broken")) : get(key, callback));
  await assert.rejects(pick(disk, ["nut", "washer", "bolt"]), /broken/);
  assert.deepEqual([await count(disk, "nut"), await adjust(disk, "bolt", 0)], [0, 1]);
});
