import assert from "node:assert/strict";
import { test } from "node:test";
import { run } from "../src/cli.js";
import { newList } from "../src/list.js";

test("add, done and undo", () => {
  const list = newList();
  run(list, ["add", "buy", "milk"]);
  assert.deepEqual(run(list, ["done", "1"], "es"), { exitCode: 0, text: "Quedan 0 tareas." });
  run(list, ["undo"]);
  assert.deepEqual(list.items, [{ id: 1, text: "buy milk", done: false }]);
});
