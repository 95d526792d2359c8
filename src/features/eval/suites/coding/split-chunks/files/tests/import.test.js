import assert from "node:assert/strict";
import { test } from "node:test";
import { importRecords } from "../src/import.js";

test("saves each record", async () => {
  const saved = [];
  assert.equal(await importRecords([Buffer.from('{"a":1}\n\n{"a":2}\n')], (record) => saved.push(record)), 2);
  assert.deepEqual(saved, [{ a: 1 }, { a: 2 }]);
});
