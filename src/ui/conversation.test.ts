import { expect, test } from "bun:test";
import { Conversation } from "./conversation.ts";
import { callSummary, displayOf, subjectOf } from "./conversation-words.ts";

const event = (type, fields = {}) => ({ type, runId: "run", at: "2026-01-01T00:00:00Z", ...fields });
const started = (fields) => event("run.started", { request: "Go.", pins: { plan: false }, slice: 1, ...fields });
const settled = (fields) => event("run.settled", { status: "completed", terminalCode: "finished", ...fields });
const call = { callId: "one", tool: "lookup", args: { key: "k" } };
const request = { kind: "request", runId: "run", text: "Go.", attachments: 0 };
const reply = { kind: "reply", runId: "run", text: "", reasoning: "", calls: [call] };
const page = (...entries) => ({ entries, stops: [], earlier: null });

function after(events, conversation = new Conversation()) {
  for (const event of events) conversation.apply(event);
  return conversation;
}

test("a run that is joined half way gets its results, and shows no call twice", () => {
  const conversation = new Conversation();
  conversation.addEarlier(page(request, reply));
  conversation.join(started());
  after([event("tool.started", call), event("tool.completed", { ...call, text: "found" })], conversation);
  expect(conversation.items).toMatchObject([{ kind: "request" }, { kind: "call", state: "done", text: "found" }]);
});

test("a run's events replace its entries, whichever come first", () => {
  const events = [started(), event("tool.started", call)];
  const entriesFirst = new Conversation();
  entriesFirst.addEarlier(page(request, reply));
  const eventsFirst = after(events);
  eventsFirst.addEarlier(page(request, reply));
  expect(eventsFirst.items).toMatchObject([{ kind: "request" }, { kind: "call", state: "running" }]);
  expect(after(events, entriesFirst).items).toEqual(eventsFirst.items);
});

test("a reply that is tried again is taken back", () => {
  const delta = (messageId, text) => event("message.delta", { messageId, kind: "text", text });
  const retry = event("notice", { level: "info", text: "Retrying.", discardedMessageIds: ["a"] });
  const { items } = after([started(), delta("a", "Hal"), retry, delta("b", "Wh"), delta("b", "ole")]);
  expect(items.map(({ text }) => text)).toEqual(["Go.", "Retrying.", "Whole"]);
});

test("a subagent's decision waits for an answer, but its calls are not shown", () => {
  const child = { runId: "child", parentRunId: "run" };
  const decision = { decisionId: "d", callId: "one" };
  const asked = [event("tool.started", { ...call, ...child }), event("decision.requested", { decision, ...child })];
  const conversation = after([started(), ...asked]);
  expect([conversation.items.length, conversation.decisions.size]).toEqual([1, 1]);
  expect(after([event("decision.resolved", { decision, ...child })], conversation).decisions.size).toBe(0);
});

test("a plan outlasts a compaction, but not the next request", () => {
  const planned = [started({ pins: { plan: true } }), settled({ plan: { outcome: "plan_ready" } })];
  const conversation = after([...planned, started({ runId: "b", request: "" }), settled({ runId: "b" })]);
  expect(conversation).toMatchObject({ planRunId: "run", isPlanning: true, run: undefined });
  expect(after([started({ runId: "c" })], conversation)).toMatchObject({ planRunId: undefined, isPlanning: false });
});

test("a run has not stopped while its next slice follows", () => {
  const ending = { status: "interrupted", terminalCode: "slice_complete" };
  expect(after([started(), settled({ ...ending, continuedAsRunId: "b" })]).stoppedRunId).toBeUndefined();
  expect(after([started(), settled(ending)]).stoppedRunId).toBe("run");
});

test("a call with no description shows its name and its short arguments", () => {
  expect(callSummary({ tool: "lookup", args: { key: "k", count: 2, body: "x".repeat(999) } })).toBe("lookup k");
  expect(displayOf({ tool: "lookup", args: "{not json" })).toEqual({ kind: "other", verb: "lookup", subject: "" });
});

test("only paths are shortened to the working folder", () => {
  expect(subjectOf({ subject: "/work/x", paths: ["/work/src", "/workshop"] }, "/work")).toBe(
    "/work/x in src, /workshop",
  );
});
