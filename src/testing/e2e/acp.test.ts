import { describe, expect, test } from "bun:test";
import { join } from "node:path";
import { startEditor } from "../acp-editor.ts";
import { API_KEY, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";
const auto = { permission: "auto" };
const twoCalls = calls(["ls", {}], ["ls", {}]);
const hang = { hang: true };
const step = (status) => ({ items: [{ text: "Fix it", status }] });
const failureOf = (promise) =>
  promise.then(
    () => undefined,
    (error) => ({ ...error, message: error.message }),
  );
const runsOf = async (app) => JSON.parse((await app.cli(["rpc", "runs", "list"])).stdout).runs;
const numbered = (count) => Array.from({ length: count }, (_, index) => `line ${index + 1}\n`).join("");

describe("a prompt", () => {
  test("streams thoughts and text, and stdout carries only the protocol", async () => {
    const turn = { reasoning: "Thinking it over.", text: `Hello there, ${API_KEY}.`, chunkChars: 6, chunkDelayMs: 40 };
    await using app = await startApp({ script: [turn] });
    const editor = await startEditor(app);
    expect(editor.greeting).toMatchObject({
      protocolVersion: 1,
      agentCapabilities: { loadSession: true, promptCapabilities: { image: true, embeddedContext: true } },
    });
    const session = await editor.open();

    expect(await session.prompt("Say hello.")).toBe("end_turn");
    expect(session.text("agent_thought_chunk")).toBe("Thinking it over.");
    expect(session.text()).toMatch(/^Hello there, \[.+\]\.$/);
    expect(session.of("session_info_update")).toMatchObject([{ title: "Say hello." }]);
    expect(session.notices()).toEqual([]);

    const { exitCode, stdout, stderr } = await editor.close();
    expect({ exitCode, stderr }).toEqual({ exitCode: 0, stderr: "" });
    expect(stdout).not.toContain(API_KEY);
    expect(new Set(editor.lines.map((line) => JSON.parse(line).jsonrpc))).toEqual(new Set(["2.0"]));
  });

  test("takes links, embedded context and images", async () => {
    await using app = await startApp({ script: [say("Seen."), say("Seen.")] });
    const session = await (await startEditor(app)).open();
    const uri = (name) => Bun.pathToFileURL(join(app.repo, name)).href;
    const image = { type: "image", mimeType: "image/png", data: PNG };
    await session.prompt([
      { type: "text", text: "Compare " },
      { type: "resource_link", name: "a b.txt", uri: uri("a b.txt") },
      { type: "text", text: " with" },
      { type: "resource", resource: { uri: `${uri("c.txt")}#L2:3`, text: "not saved yet" } },
      { type: "resource", resource: { uri: "editor://notes", blob: btoa("from a blob") } },
      image,
    ]);
    const [{ newText, messages }] = app.model.requests;
    expect(newText).toContain(`Compare ${app.repo}/a b.txt with ${app.repo}/c.txt#L2:3 editor://notes [image]`);
    expect(newText).toContain(`<attachment name="${app.repo}/c.txt#L2:3">\nnot saved yet\n</attachment>`);
    expect(newText).toContain("from a blob");
    expect(messages.flatMap(({ images }) => images)).toEqual([{ mediaType: "image/png", data: PNG }]);
    expect(await session.prompt([image])).toBe("end_turn");
  });

  test("shows calls with kinds, places and diffs, the checklist as the plan, and the name as the title", async () => {
    const script = [
      calls(
        ["session_name", { name: "Small fix" }],
        ["checklist_write", step("in_progress")],
        ["read", { path: "a.txt", offset: 9 }],
        ["grep", { pattern: "line 20" }],
        ["read", { path: "missing.txt" }],
      ),
      calls(
        ["edit", { path: "a.txt", old_string: "line 10\n", new_string: "ten\n" }],
        ["write", { path: "../new.txt", content: "new\n" }],
        ["checklist_write", step("done")],
      ),
      say("Done."),
    ];
    await using app = await startApp({ script, config: auto, files: { "src/a.txt": numbered(20) } });
    const session = await (await startEditor(app)).open({ cwd: join(app.repo, "src") });
    await session.prompt();

    const [path, fresh] = [join(app.repo, "src/a.txt"), join(app.repo, "new.txt")];
    const around = (line) => `line 7\nline 8\nline 9\n${line}\nline 11\nline 12\nline 13\n`;
    expect(session.calls()).toMatchObject([
      { title: "read a.txt", kind: "read", status: "completed", locations: [{ path, line: 9 }] },
      {
        title: "grep line 20",
        kind: "search",
        status: "completed",
        content: [{ content: { text: expect.stringContaining("a.txt") } }],
      },
      { kind: "read", status: "failed" },
      {
        kind: "edit",
        status: "completed",
        locations: [{ path, line: 10 }],
        content: [{ type: "diff", path, oldText: around("line 10"), newText: around("ten") }],
      },
      { kind: "edit", content: [{ type: "diff", path: fresh, oldText: null, newText: "new\n" }] },
    ]);
    expect(session.of("plan").map(({ entries }) => entries)).toEqual([
      [{ content: "Fix it", priority: "medium", status: "in_progress" }],
      [{ content: "Fix it", priority: "medium", status: "completed" }],
    ]);
    expect(session.of("session_info_update").at(-1).title).toBe("Small fix");
  });

  test("reports the context in use and the cost of the whole session, also after a load", async () => {
    const turn = { text: "Hi.", usage: { input: 1000, output: 500 } };
    const price = { input: 1000, output: 2000 };
    const config = { models: { "lab/qwen": { contextWindow: 50_000, price } } };
    await using app = await startApp({ api: "chat", script: [turn, turn], config });
    const first = await (await startEditor(app)).open();
    await first.prompt();
    const again = await (await startEditor(app)).load(first.sessionId);
    await again.prompt();
    expect(first.of("usage_update")).toMatchObject([
      { used: 1500, size: 50_000, cost: { amount: 2, currency: "USD" } },
    ]);
    expect(again.of("usage_update").at(-1).cost).toEqual({ amount: 4, currency: "USD" });
  });

  test("shows a retry, as a message where the editor has no notices", async () => {
    const broken = { text: "Half a reply", chunkChars: 4, fault: { afterEvents: 4, kind: "end" } };
    await using app = await startApp({ script: [broken, say("Whole.")] });
    const session = await (await startEditor(app, { capabilities: {} })).open();
    expect(await session.prompt()).toBe("end_turn");
    expect(session.of("notice")).toEqual([]);
    expect(session.text()).toMatch(/^Half.*\n\n> The unfinished reply above is discarded\. Retrying in .*\n\nWhole\.$/);
  });

  test("follows slices to the end", async () => {
    const script = [twoCalls, say("Handing over."), say("All done.")];
    await using app = await startApp({ script, config: { limits: { toolCalls: 1, slices: 2 } } });
    const session = await (await startEditor(app)).open();
    expect(await session.prompt()).toBe("end_turn");
    expect(session.text()).toEndWith("All done.");
    expect(session.notices()).toContain("Slice 2 begins, with a new budget.");
  });
});

describe("the end of a turn", () => {
  const blocked = call("finish", { status: "blocked", reason: "No database." });
  test.each([
    ["max_turn_requests", "1 tool calls", [twoCalls, say("Handing over.")], { limits: { toolCalls: 1 } }],
    ["end_turn", "Blocked: No database.", [blocked, say("Over to you.")], {}],
    [
      "max_tokens",
      "too long",
      () => ({ status: 400, message: "prompt is too long: 9000000 tokens > 1000000 maximum" }),
      {},
    ],
    ["refusal", "", [{ text: "No.", stop: "refusal" }], {}],
  ])("is %s, with its cause", async (stopReason, cause, script, config) => {
    await using app = await startApp({ script, config });
    const session = await (await startEditor(app)).open();
    expect(await session.prompt()).toBe(stopReason);
    expect(session.notices().at(-1)).toContain(cause);
  });

  test.each([
    ["provider_auth", "wrong key", [{ status: 401, message: "wrong key" }], {}],
    ["cost_limit", "cost limit", [twoCalls, say("Handing over.")], { limits: { costUsd: 0.000001 } }],
    ["unfinished", "Fix it", [call("checklist_write", step("pending")), say("a"), say("b"), say("c")], {}],
  ])("is an error for %s, and the session goes on", async (code, words, script, config) => {
    await using app = await startApp({ script: [...script, say("Back.")], config });
    const session = await (await startEditor(app)).open();
    expect(await failureOf(session.prompt())).toMatchObject({
      code: -32603,
      data: { code },
      message: expect.stringContaining(words),
    });
    app.configure({});
    expect(await session.prompt()).toBe("end_turn");
  });

  test("is cancelled at a cancel, in mid-stream, and a prompt right behind it runs", async () => {
    const endless = { text: "So far so good", chunkChars: 4, fault: { afterEvents: 4, kind: "silence" } };
    await using app = await startApp({ script: [endless, say("Instead.")] });
    const session = await (await startEditor(app)).open();
    const first = session.prompt();
    await eventually(() => session.text().startsWith("So"));
    const steering = session.prompt("And that.");
    void session.cancel();
    const stopReasons = await Promise.all([first, steering, session.prompt("Do this.")]);
    expect(stopReasons).toEqual(["cancelled", "cancelled", "end_turn"]);
    expect((await runsOf(app)).map(({ terminalCode }) => terminalCode)).toEqual(["finished", "aborted"]);
  });

  test("is cancelled by a cancel that comes before the run has started", async () => {
    await using app = await startApp({ script: () => hang });
    const session = await (await startEditor(app)).open();
    expect((await Promise.all([session.prompt(), session.cancel()]))[0]).toBe("cancelled");
    expect((await runsOf(app)).filter(({ endedAt }) => !endedAt)).toEqual([]);
  });

  test("is cancelled, with the cause, when another process interrupts", async () => {
    await using app = await startApp({ script: [hang] });
    const session = await (await startEditor(app)).open();
    const turn = session.prompt();
    await eventually(() => app.model.requests[0]);
    const [{ runId }] = await runsOf(app);
    await app.cli(["rpc", "runs", "interrupt", JSON.stringify({ runId })]);
    expect(await turn).toBe("cancelled");
    expect(session.notices()).toEqual([expect.stringContaining("interrupted")]);
  });

  test("is aborted in every session when stdin closes", async () => {
    await using app = await startApp({ script: [hang, hang] });
    const editor = await startEditor(app);
    for (const session of [await editor.open(), await editor.open()]) void failureOf(session.prompt());
    await eventually(() => app.model.requests[1]);
    expect(await editor.close()).toMatchObject({ exitCode: 0, stderr: "" });
    expect(await runsOf(app)).toMatchObject([{ terminalCode: "aborted" }, { terminalCode: "aborted" }]);
  });

  test("is still answered after SIGTERM", async () => {
    await using app = await startApp({ script: [hang] });
    const editor = await startEditor(app);
    const turn = (await editor.open()).prompt();
    await eventually(() => app.model.requests[0]);
    editor.child.kill("SIGTERM");
    expect(await turn).toBe("cancelled");
    expect(await editor.ended).toMatchObject({ exitCode: 143, stderr: "" });
  });
});

describe("sessions", () => {
  test("a load replays the conversation, wherever it was held, and it goes on", async () => {
    const script = [
      { reasoning: "Plan.", ...calls(["write", { path: "a.txt", content: "a\n" }], ["checklist_write", step("done")]) },
      say("Written."),
      say("Second answer."),
      say("Third answer."),
    ];
    await using app = await startApp({ script });
    const long = `Write it. ${"x".repeat(30_000)}`;
    const { sessionId } = (await app.run(["--auto", long])).result;
    await app.run(["--continue", "And then?"]);

    const session = await (await startEditor(app)).load(sessionId);
    const chunks = session.updates().filter(({ sessionUpdate }) => sessionUpdate.endsWith("chunk"));
    expect(chunks.map(({ sessionUpdate, content }) => [sessionUpdate, content.text])).toEqual([
      ["user_message_chunk", long],
      ["agent_thought_chunk", "Plan."],
      ["agent_message_chunk", "Written."],
      ["user_message_chunk", "And then?"],
      ["agent_message_chunk", "Second answer."],
    ]);
    expect(session.calls()).toMatchObject([{ status: "completed", content: [{ type: "diff", newText: "a\n" }] }]);
    expect(session.of("plan")).toMatchObject([{ entries: [{ status: "completed" }] }]);
    expect(await session.prompt("More.")).toBe("end_turn");
    expect(app.model.requests[3].raw).toContain("Second answer.");
  });

  test("a load says when another process is running the session", async () => {
    await using app = await startApp({ script: [hang] });
    const { sessionId } = await app.start(["Wait."]).until("run.started");
    const session = await (await startEditor(app)).load(sessionId);
    expect(session.notices()).toEqual([expect.stringContaining("another process")]);
    const steering = session.prompt("Be brief.");
    await eventually(() => session.notices().length === 2);
    await session.cancel();
    expect(await steering).toBe("cancelled");
    const { entries } = await startHost(app).call("sessions.get", { sessionId });
    expect(entries.map(({ kind, text }) => [kind, text])).toEqual([
      ["request", "Wait."],
      ["steering", "Be brief."],
    ]);
  });

  test("a panel that was only opened is not listed, and --continue passes over it", async () => {
    await using app = await startApp({ script: [say("One."), say("Two.")] });
    const editor = await startEditor(app);
    const { sessionId, prompt } = await editor.open();
    await prompt("The real one");
    for (let opened = 0; opened < 200; opened++) await editor.open();
    const first = await editor.agent.request("session/list", { cwd: app.repo });
    const second = await editor.agent.request("session/list", { cwd: app.repo, cursor: first.nextCursor });
    expect([...first.sessions, ...second.sessions]).toEqual([
      { sessionId, cwd: app.repo, title: "The real one", updatedAt: expect.any(String) },
    ]);
    expect(second.nextCursor).toBeNull();
    for (const cwd of [app.home, join(app.repo, "gone")])
      expect((await editor.agent.request("session/list", { cwd })).sessions).toEqual([]);
    expect((await app.run(["--continue", "Go on."])).result.sessionId).toBe(sessionId);
  });

  test("bad input gets a clear error, and the server lives on", async () => {
    await using app = await startApp({ script: [say("Fine.")] });
    const editor = await startEditor(app);
    const session = await editor.open();
    const attempts = [
      [() => editor.open({ cwd: "repo" }), -32602, "absolute path"],
      [() => editor.open({ cwd: join(app.repo, "gone") }), -32602, "does not exist"],
      [() => editor.load("ses_none"), -32002, "no session ses_none"],
      [() => editor.agent.request("session/prompt", { sessionId: "ses_none", prompt: [] }), -32002, "ses_none"],
      [() => editor.agent.request("session/list", { cursor: "next" }), -32602, "cursor"],
      [() => session.prompt(" "), -32602, "is empty"],
      [() => session.prompt([{ type: "audio", mimeType: "audio/wav", data: "" }]), -32602, "Audio"],
      [() => session.prompt([{ type: "image", mimeType: "image/png", data: "AAAA" }]), -32602, "Cannot attach"],
    ];
    for (const [attempt, code, words] of attempts) {
      expect(await failureOf(attempt())).toMatchObject({ code, message: expect.stringContaining(words) });
    }
    await editor.write("not json\n");
    await eventually(() => editor.lines.find((line) => JSON.parse(line).error?.code === -32700));
    expect(await session.prompt([{ type: "resource_link", name: "odd", uri: "file:///a%2Fb%zz" }])).toBe("end_turn");
  });

  test("a message of over 64 MB ends the server, with the cause", async () => {
    await using app = await startApp();
    const { exitCode, stdout, stderr } = await app.cli(["acp"], { stdin: "x".repeat(65 * 1024 * 1024) });
    expect({ exitCode, stdout }).toEqual({ exitCode: 2, stdout: "" });
    expect(stderr).toContain("over 64 MB");
  });
});
