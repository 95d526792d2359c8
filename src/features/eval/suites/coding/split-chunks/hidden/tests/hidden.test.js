import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";
import { importRecords } from "../src/import.js";
import { lines } from "../src/lines.js";

async function linesOf(chunks) {
  const all = [];
  for await (const line of lines(chunks)) all.push(line);
  return all;
}

test("it does not matter where the chunks are cut", async () => {
  for (const ending of ["", "\n", "\r\n"]) {
    const bytes = Buffer.from(`\uFEFFZoë\r\n\n\uFEFF🙂\nend${ending}`);
    const cuts = [...bytes.keys()].map((at) => [bytes.subarray(0, at), bytes.subarray(at)]);
    for (const chunks of [...cuts, [...bytes].map((byte) => Buffer.of(byte))]) {
      assert.deepEqual(await linesOf(chunks), ["Zoë", "", "\uFEFF🙂", "end"]);
    }
  }
});

test("an error gives the true line", async () => {
  const chunks = ["1\r", "\n", "\n2", "2\n{", "\n"].map((text) => Buffer.from(text));
  await assert.rejects(importRecords(chunks, Boolean), /line 4:/);
});

test("a record is saved without waiting for the next chunk", async () => {
  const saved = [];
  async function* chunks() {
    yield Buffer.from("1\n2");
    for (let turn = 0; turn < 100 && saved.length === 0; turn++) await setImmediate();
    assert.deepEqual(saved, [1]);
    yield Buffer.from("3");
  }
  await importRecords(chunks(), (record) => saved.push(record));
  assert.deepEqual(saved, [1, 23]);
});
