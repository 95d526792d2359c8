import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { startEditor } from "../acp-editor.ts";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";

const write = (path, content = "x\n") => call("write", { path, content });
const rpc = async (app, group, verb, params = {}) =>
  JSON.parse((await app.cli(["rpc", group, verb, JSON.stringify(params)])).stdout);

/** A prompt that has got as far as its first permission request. */
async function untilAsked(app) {
  const editor = await startEditor(app);
  const session = await editor.open();
  const turn = session.prompt();
  return { editor, session, turn, request: await editor.asked() };
}

test("a request shows the whole diff, and allowing it once runs that call and no other", async () => {
  const content = "a long line of new text\n".repeat(2000);
  await using app = await startApp({ script: [write("a.txt", content), write("b.txt"), say("Done.")] });
  const { editor, session, turn, request } = await untilAsked(app);
  const path = join(app.repo, "a.txt");
  expect(request.toolCall).toMatchObject({
    toolCallId: session.calls()[0].toolCallId,
    kind: "edit",
    status: "pending",
    locations: [{ path }],
    content: [{ type: "diff", path, oldText: null, newText: content }],
  });
  expect(request.options.map(({ kind }) => kind)).toEqual([
    "allow_once",
    "allow_always",
    "allow_always",
    "allow_always",
    "reject_once",
  ]);
  expect(existsSync(path)).toBe(false);
  request.press("allow");
  (await editor.asked(1)).press("reject");

  expect(await turn).toBe("end_turn");
  expect(app.read("a.txt")).toBe(content);
  expect(existsSync(join(app.repo, "b.txt"))).toBe(false);
  expect(session.calls().map(({ status }) => status)).toEqual(["completed", "failed"]);
});

test("a patch is titled by its files, each with its own diff", async () => {
  const hunks = ["a b.txt", "é.txt"].map((name) => `*** Update File: ${name}\n@@\n-old\n+new\n`).join("");
  const script = [call("apply_patch", { patch: `*** Begin Patch\n${hunks}*** End Patch` }), say("Done.")];
  await using app = await startApp({ api: "responses", script, files: { "a b.txt": "old\r\n", "é.txt": "old\n" } });
  const { session, turn, request } = await untilAsked(app);
  request.press("allow");
  await turn;
  const shown = {
    title: "apply_patch a b.txt, é.txt",
    content: [
      { type: "diff", path: join(app.repo, "a b.txt"), oldText: "old\r\n", newText: "new\r\n" },
      { type: "diff", path: join(app.repo, "é.txt"), oldText: "old\n", newText: "new\n" },
    ],
  };
  expect([request.toolCall, ...session.calls()]).toMatchObject([shown, shown]);
});

test("choosing the mode auto allows the waiting request, and the turn's later ones", async () => {
  await using app = await startApp({ script: [write("a.txt"), write("b.txt"), say("Done.")] });
  const { editor, session, turn } = await untilAsked(app);
  await session.set("mode", "auto");
  await turn;
  expect(session.notices()).toEqual([]);
  expect([editor.requests.length, app.read("a.txt"), app.read("b.txt")]).toEqual([1, "x\n", "x\n"]);
});

test.each([
  ["session", "session", "edits"],
  ["workspace", "workspace", "edits"],
  ["sandboxed", "workspace", "sandboxed"],
])("the yes allow_%s is remembered", async (button, scope, subject) => {
  await using app = await startApp({ script: [write("a.txt"), write("b.txt"), say("Done.")] });
  const { editor, turn, request } = await untilAsked(app);
  request.press(`allow_${button}`);
  await turn;
  expect(editor.requests).toHaveLength(1);
  expect(app.read("b.txt")).toBe("x\n");
  expect((await rpc(app, "approvals", "list")).approvals).toMatchObject([{ scope, subject }]);
});

test("a request to go outside says why, and cannot be remembered", async () => {
  await using app = await startApp({ script: [write("../out.txt"), say("Done.")] });
  const { turn, request } = await untilAsked(app);
  expect(request.options.map(({ kind }) => kind)).toEqual(["allow_once", "reject_once"]);
  expect(request.toolCall.content).toMatchObject([
    { content: { text: expect.stringContaining("outside") } },
    { type: "diff", path: join(app.scratch, "out.txt") },
  ]);
  request.press("allow_workspace");
  await turn;
  expect(existsSync(join(app.scratch, "out.txt"))).toBe(false);
});

test.each([
  ["cancelled", ({ response }) => response.resolve({ outcome: { outcome: "cancelled" } })],
  ["failed", ({ response }) => response.reject(new Error("The dialogue crashed."))],
  ["garbled", ({ response }) => response.resolve({ allow: true })],
])("a %s request is a denial, and the run goes on", async (_how, answer) => {
  await using app = await startApp({ script: [write("a.txt"), say("Done.")] });
  const { turn, request } = await untilAsked(app);
  answer(request);
  expect(await turn).toBe("end_turn");
  expect(app.model.requests[1].results).toMatchObject([{ isError: true, text: expect.stringContaining("denied") }]);
  expect(existsSync(join(app.repo, "a.txt"))).toBe(false);
});

test("the request goes away when another process answers first", async () => {
  await using app = await startApp({ script: [write("a.txt"), say("Done.")] });
  const { editor, session, turn, request } = await untilAsked(app);
  const [{ decisionId }] = (await rpc(app, "decisions", "wait", { sessionId: session.sessionId })).pending;
  await rpc(app, "decisions", "answer", { decisionId, allow: true });
  expect(await turn).toBe("end_turn");
  expect(request.signal.aborted).toBe(true);
  request.press("reject");
  expect(app.read("a.txt")).toBe("x\n");
  expect(session.calls()).toMatchObject([{ status: "completed" }]);
  await editor.agent.request("session/list", {});
  expect(await editor.close()).toMatchObject({ exitCode: 0, stderr: "" });
});

test("a cancel withdraws the request, and the model is not asked again", async () => {
  await using app = await startApp({ script: [write("a.txt")] });
  const { session, turn, request } = await untilAsked(app);
  await session.cancel();
  request.response.resolve({ outcome: { outcome: "cancelled" } });
  expect(await turn).toBe("cancelled");
  expect(session.calls()).toMatchObject([{ status: "failed" }]);
  expect(app.model.requests).toHaveLength(1);
});

test("closing stdin withdraws the request, and is no answer to it", async () => {
  await using app = await startApp({ script: [write("a.txt")] });
  const { editor, turn } = await untilAsked(app);
  await Promise.allSettled([turn, editor.close()]);
  const [{ runId, terminalCode }] = (await rpc(app, "runs", "list")).runs;
  const { events } = await rpc(app, "runs", "events", { runId });
  expect(terminalCode).toBe("aborted");
  expect(events.filter(({ type }) => type === "decision.resolved")).toMatchObject([{ outcome: "withdrawn" }]);
});
