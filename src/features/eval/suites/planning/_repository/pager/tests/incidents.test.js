import assert from "node:assert/strict";
import { test } from "node:test";
import { receive } from "../src/incidents.js";
import { emptyState } from "../src/state.js";

test("an alert that goes on firing pages once", () => {
  const state = emptyState();
  const alert = { name: "pressure", labels: { pump: "1" }, severity: "high", state: "firing" };
  for (const now of [0, 60_000]) receive(state, alert, now);
  assert.equal(state.outbox.length, 1);
});
