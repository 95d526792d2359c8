import { expect, test } from "bun:test";
import { NO_ROSTER, withEvent } from "../../ui/roster.ts";
import { rosterRows } from "./roster.ts";

const started = (runId, more = {}) => ({ type: "run.started", runId, resumedFromRunId: null, pins: {}, ...more });
const child = (runId, parentRunId, more = {}) =>
  started(runId, { parentRunId, pins: { subagent: { title: runId, profile: null, color: "blue" } }, ...more });
const settled = (runId, more = {}) => ({ type: "run.settled", runId, status: "completed", ...more });
const shown = (events, height = 9) =>
  rosterRows(events.reduce(withEvent, NO_ROSTER).members, 40, height).map((row) => Bun.stripANSI(row).trim());

test("nothing late from an old run shows", () => {
  const late = [
    child("late", "old"),
    child("grandchild", "a"),
    { type: "checklist.updated", runId: "a", parentRunId: "old", items: [{ text: "x", status: "done" }] },
    settled("a", { parentRunId: "old" }),
    settled("old", { continuedAsRunId: "ghost" }),
    child("later", "ghost"),
  ];
  expect(shown([started("old"), child("a", "old"), started("new"), child("b", "new"), ...late])).toEqual([
    "● subagent  b  Thinking",
  ]);
});

test("the next slice of a run keeps the rows, and a continued child keeps its own", () => {
  const events = [
    started("one"),
    child("a", "one"),
    child("b", "one"),
    settled("a", { parentRunId: "one", status: "interrupted" }),
    settled("one", { continuedAsRunId: "two" }),
    started("two"),
  ];
  expect(shown(events)).toEqual(["■ subagent  a", "● subagent  b  Thinking"]);
  expect(shown([...events, child("a2", "two", { resumedFromRunId: "a" })])).toEqual([
    "● subagent  a2  Thinking",
    "● subagent  b   Thinking",
  ]);
});

test("with too little room, those at work are shown and the rest are counted", () => {
  const children = ["a", "b", "c", "d"].map((name) => child(name, "run"));
  const ended = ["a", "b", "c"].map((name) => settled(name, { parentRunId: "run" }));
  expect(shown([started("run"), ...children, ...ended], 3)).toEqual([
    "✓ subagent  a",
    "● subagent  d  Thinking",
    "and 2 more in /subagents",
  ]);
});
