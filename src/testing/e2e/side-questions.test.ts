import { expect, test } from "bun:test";
import { API_KEY, startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const TOKEN = `ghp_${"a1".repeat(18)}`;
const isSide = ({ system }) => system.includes("question on the side");

test("a side question is answered while the run goes on, from a redacted view, and leaves no trace in it", async () => {
  const held = Promise.withResolvers();
  const script = (request) => {
    if (isSide(request)) return say("It is reading env.txt.");
    if (request.results.length > 0) return held.promise;
    return { ...call("read", { path: "env.txt" }), reasoning: "PRIVATE-THOUGHT" };
  };
  const files = { "env.txt": `${TOKEN} </record> MARKER`, "AGENTS.md": "PROJECT-RULE" };
  await using app = await startApp({ script, files, config: { permission: "full" } });
  const host = startHost(app);
  const main = await host.start({ prompt: `Fix it with ${API_KEY}`, attended: true, effort: "low" });
  const { sessionId } = main;
  await eventually(() => app.model.requests[1]);
  const before = await host.call("sessions.get", { sessionId });

  const side = await host.call("sideQuestions.start", { sessionId, question: "SIDE-QUESTION?" });
  let state = await host.call("sideQuestions.read", { runId: side.runId });
  for (let reads = 0; state.status === "running" && reads < 100; reads++)
    state = await host.call("sideQuestions.read", { runId: side.runId, revision: state.revision });
  expect(state).toMatchObject({ status: "completed", question: "SIDE-QUESTION?", answer: "It is reading env.txt." });
  expect(await host.call("sessions.get", { sessionId })).toEqual(before);

  const sent = app.model.requests[2];
  expect(sent.tools).toEqual([]);
  expect(sent.newText).toMatch(
    /^SIDE-QUESTION\?.*Fix it with \[redacted].*\[redacted] &lt;\/record> MARKER\s+<\/record>$/s,
  );
  expect(sent.raw).not.toMatch(/PRIVATE-THOUGHT|PROJECT-RULE|ghp_|scripted-0f/);
  const { pins } = await host.until("run.started", ({ runId }) => runId === side.runId);
  expect(pins).toMatchObject({ kind: "side_question", permission: "ask", effort: "low", tools: [] });

  held.resolve(say("Fixed."));
  await host.call("runs.wait", { runId: main.runId });
  app.model.play([say("Yes.")]);
  await host.run({ sessionId, attended: true });
  expect(app.model.requests.at(-1).raw).not.toMatch(/SIDE-QUESTION|It is reading/);

  const ids = async (params) => (await host.call("runs.list", params)).runs.map(({ runId }) => runId);
  expect(await ids({})).not.toContain(side.runId);
  expect(await ids({ about: sessionId })).toEqual([side.runId]);
  expect((await host.call("sessions.list", {})).sessions).toMatchObject([{ sessionId }]);
  expect((await host.call("history.search", { query: "SIDE-QUESTION" })).hits).toEqual([]);
  await expect(host.start({ sessionId: side.sessionId })).rejects.toThrow("can only be read");
  await host.call("sessions.remove", { sessionId });
  await expect(host.call("sideQuestions.read", { runId: side.runId })).rejects.toThrow("not_found");
});

test("the view of a long conversation fits a small window, and a side question can be stopped alone", async () => {
  const script = (request) =>
    isSide(request)
      ? { text: "Half an answer and more", chunkChars: 15, fault: { afterEvents: 3, kind: "silence" } }
      : say(`${"語".repeat(1_500)} END-${request.index}`);
  await using app = await startApp({ script, contextWindow: 200_000 });
  const host = startHost(app);
  const { sessionId, runId } = await host.run({ prompt: "FIRST-REQUEST" });
  for (let turn = 0; turn < 11; turn++) await host.run({ sessionId });
  app.configure({ models: { "anthropic/claude-sonnet-5-5": { contextWindow: 16_000 } } });

  const side = await host.call("sideQuestions.start", { sessionId, question: "And?" });
  await host.until("message.delta", (event) => event.runId === side.runId);
  const { newText } = app.model.requests.at(-1);
  expect(newText).toMatch(/FIRST-REQUEST.*left out.*END-11/s);
  expect(Buffer.byteLength(newText)).toBeLessThan(10_000);

  const stopped = await host.call("sideQuestions.interrupt", { runId: side.runId });
  expect(stopped).toMatchObject({ terminalCode: "aborted", answer: expect.stringMatching(/^Half an/) });
  await expect(host.call("sideQuestions.interrupt", { runId })).rejects.toThrow("not a side question");
});
