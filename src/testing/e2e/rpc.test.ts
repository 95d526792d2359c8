import { describe, expect, test } from "bun:test";
import { Validator } from "@cfworker/json-schema";
import { startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually, XAGENT } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;

describe("rpc serve", () => {
  test("answers a run's start before its events, and a wait after them", async () => {
    await using app = await startApp({ script: [call("ls"), say("Done.")] });
    const host = startHost(app);
    const record = await host.run({ prompt: "List it." });
    expect(record).toMatchObject({
      status: "completed",
      goal: "List it.",
      text: "Done.",
      workspaceRoot: app.repo,
      parentRunId: null,
    });
    expect(host.messages.map(({ id, method }) => id ?? method)).toEqual([1, ...host.events.map(() => "run.event"), 2]);
    expect((await host.call("runs.events", { runId: record.runId })).events).toEqual(host.events);
    expect((await host.call("runs.events", { runId: record.runId, after: 2, limit: 1 })).events).toEqual([
      host.events[2],
    ]);
    expect(await host.close()).toMatchObject({ exitCode: 0, stderr: "" });
  });

  test("gives each bad line its standard error, and lives on", async () => {
    await using app = await startApp();
    const host = startHost(app);
    const bad = [
      ["{not json\n", null, -32700],
      [Buffer.of(0xff, 0xfe, 10), null, -32700],
      ["42\n", null, -32600],
      ["[]\n", null, -32600],
      [line({ id: "a" }), "a", -32600],
      [line({ id: "b", jsonrpc: "1.0", method: "runs.list" }), "b", -32600],
      [line({ id: "c", method: "constructor" }), "c", -32601],
      [line({ id: "d", method: "runs.find", params: { runid: "x" } }), "d", -32602],
      [line({ id: "e", method: "runs.find", params: ["x"] }), "e", -32602],
      [
        `{"jsonrpc":"2.0","id":"f","method":"runs.find","params":${'{"a":'.repeat(999)}1${"}".repeat(999)}}\n`,
        "f",
        -32602,
      ],
      [line({ id: "g", method: "runs.find", params: { runId: "x" } }), "g", -32003],
    ];
    for (const [place, [text, id, code]] of bad.entries()) {
      await host.write(text);
      expect(await eventually(() => host.messages[place])).toMatchObject({
        id,
        error: { code, data: { code: expect.any(String) } },
      });
    }
    await host.write(`\r\n${line({ method: "runs.list" })}[${line({ id: 7, method: "runs.list" }).trim()},1]\r\n`);
    await host.close();
    expect(host.messages.slice(bad.length)).toMatchObject([
      [{ id: 7, result: { runs: [] } }, { error: { code: -32600 } }],
    ]);
  });

  test("says what to do about a name or a shape that it does not know", async () => {
    await using app = await startApp();
    const host = startHost(app);
    for (const [method, params, code, next] of [
      ["sessions.run", { prompt: "Go.", maxCost: 1 }, "invalid_params", "`xagent rpc sessions run --help`"],
      ["sessions.run", { prompt: "Go.", attachments: ["a.png"] }, "invalid_params", "must be { path }"],
      ["runs.search", { sessionId: "none" }, "not_found", "`xagent sessions`"],
      ["skills.get", { name: "none" }, "not_found", "List or search"],
      ["mcp.test", { name: "none" }, "not_found", "`xagent mcp list`"],
      ["accounts.setDefault", { provider: "openai", name: "none" }, "not_found", "`xagent login`"],
    ]) {
      const { error } = await host.request(method, params);
      expect(error).toMatchObject({ data: { code }, message: expect.stringContaining(next) });
    }
  });

  test("refuses a line over 64 MB without holding it", async () => {
    await using app = await startApp();
    const host = startHost(app);
    const megabyte = Buffer.alloc(1 << 20, "x");
    for (let i = 0; i < 600; i++) await host.write(megabyte);
    await host.write("\n");
    expect(await host.call("runs.list", {})).toEqual({ runs: [] });
    expect(host.messages[0].error.message).toContain("64 MB");
    if (process.platform === "linux") {
      expect(Number((await Bun.file(`/proc/${host.child.pid}/status`).text()).match(/VmHWM:\s+(\d+)/)[1])).toBeLessThan(
        300_000,
      );
    }
  });

  test("serves requests side by side, holds a session for one run, and aborts that when stdin closes", async () => {
    await using app = await startApp({ script: [{ hang: true }] });
    const host = startHost(app);
    const { runId, sessionId } = await host.start();
    const waiting = host.call("runs.wait", { runId });
    for (const [method, params] of [
      ["sessions.run", { prompt: "again" }],
      ["sessions.remove", {}],
      ["sessions.compact", {}],
    ]) {
      expect((await host.request(method, { sessionId, ...params })).error.data.code).toBe("session_busy");
    }
    expect((await app.run(["--session", sessionId, "again"])).exitCode).toBe(2);
    expect((await host.close()).exitCode).toBe(0);
    expect((await waiting).terminalCode).toBe("aborted");
    expect(host.events.at(-1)).toMatchObject({ type: "run.settled", terminalCode: "aborted" });
  });

  test("leaves a slow reader's events in the store, and delivers them all in the end", async () => {
    await using app = await startApp({
      script: ({ index }) => (index < 60 ? { ...call("ls"), text: "word ".repeat(4000), usage: null } : say("Done.")),
    });
    const waitForEnd = `until "$0" runs --json | grep -q '"completed"'; do sleep 0.05; done`;
    const request = line({ id: 1, method: "sessions.run", params: { prompt: "go", cwd: "." } });
    const script = `{ printf %s "$1"; ${waitForEnd}; } | "$0" rpc serve | { ${waitForEnd}; cat; }`;
    const output = await Bun.spawn(["sh", "-c", script, XAGENT, request], {
      cwd: app.repo,
      env: app.env,
    }).stdout.text();
    const events = output
      .trimEnd()
      .split("\n")
      .slice(1)
      .map((text) => JSON.parse(text).params);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, i) => i + 1));
    expect([output.length > 2_000_000, events.at(-1).terminalCode]).toEqual([true, "finished"]);
  });

  test("holds 100 runs at once, each with its events whole and in order", async () => {
    const allAsked = Promise.withResolvers();
    await using app = await startApp({
      files: { "a.txt": "a" },
      async script({ index, messages, results }) {
        if (index === 99) allAsked.resolve();
        await allAsked.promise;
        const text = messages[0].text.match(/task \d+/)[0];
        return results[0] ? { text, chunkChars: 2 } : calls(["read", { path: "a.txt" }], ["ls", {}]);
      },
    });
    const host = startHost(app);
    const records = await Promise.all(Array.from({ length: 100 }, (_, i) => host.run({ prompt: `task ${i}` })));
    for (const [i, { runId, text }] of records.entries()) {
      expect(text).toBe(`task ${i}`);
      const events = host.events.filter((event) => event.runId === runId);
      expect(events.map(({ seq }) => seq)).toEqual(events.map((_, i) => i + 1));
      expect(events).toEqual((await host.call("runs.events", { runId })).events);
    }
  });
});

describe("another process", () => {
  test("watches a session, and interrupts its run", async () => {
    await using app = await startApp({ script: [say("First."), call("ls"), { hang: true }] });
    const { sessionId } = (await app.run(["one"])).result;
    const host = startHost(app);
    const { entries } = await host.call("sessions.watch", { sessionId });
    expect(entries.map(({ kind, text }) => [kind, text])).toEqual([
      ["request", "one"],
      ["reply", "First."],
    ]);

    const run = app.start(["--continue", "two"]);
    const { runId } = await host.until("tool.completed");
    expect((await host.call("runs.interrupt", { runId })).terminalCode).toBe("aborted");
    const { events, exitCode } = await run.finished();
    expect([exitCode, host.events]).toEqual([3, events]);

    await host.call("sessions.unwatch", { sessionId });
    app.model.play([say("Unseen.")]);
    await host.call("runs.wait", { runId: (await app.run(["--continue", "three"])).result.runId });
    expect(host.events).toEqual(events);
  });

  test("that is a sandboxed command reaches no run", async () => {
    await using app = await startApp();
    const rpc = (words) => `XAGENT_HOME='${app.xagentHome}' '${XAGENT}' rpc ${words}`;
    const held = Promise.withResolvers();
    app.model.play(({ results }) => (results[0] ? say("Done.") : held.promise));
    const host = startHost(app);
    const { runId } = await host.start({ permission: "auto" });
    const attempts = [
      "runs list",
      `runs interrupt '{"runId":"${runId}"}'`,
      `runs steer '{"runId":"${runId}","text":"x"}'`,
    ];
    held.resolve(calls(...attempts.map((words) => ["bash", { command: rpc(words) }])));
    expect((await host.call("runs.wait", { runId })).terminalCode).toBe("finished");
    expect(host.of("tool.completed").map(({ text }) => text.match(/"code":"(\w+)"/)?.[1])).toEqual([
      "storage",
      "storage",
      "storage",
    ]);
  });
});

describe("methods", () => {
  test("page, rename and remove sessions", async () => {
    await using app = await startApp({ script: ({ index }) => say(`Answer ${index}.`) });
    const host = startHost(app);
    const { sessionId, runId } = await host.run({ prompt: "one" });
    await host.run({ sessionId, prompt: "two" });
    const last = await host.call("sessions.get", { sessionId, limit: 3 });
    const first = await host.call("sessions.get", { sessionId, before: last.earlier });
    expect([first.earlier, ...[...first.entries, ...last.entries].map(({ text }) => text)]).toEqual([
      null,
      "one",
      "Answer 0.",
      "two",
      "Answer 1.",
    ]);
    const [newest] = (await host.call("runs.list", { sessionId, limit: 1 })).runs;
    expect((await host.call("runs.list", { before: newest.runId })).runs).toMatchObject([{ runId }]);

    await host.call("sessions.rename", { sessionId, name: " Two  answers " });
    expect((await host.call("sessions.list", { cwd: app.repo })).sessions).toMatchObject([{ title: "Two answers" }]);
    await host.call("sessions.remove", { sessionId });
    expect((await host.request("runs.events", { runId })).error.data.code).toBe("not_found");
    expect(await host.call("sessions.list", {})).toEqual({ sessions: [] });
  });

  test("search runs by status, stop code, refusal code, tool and literal text", async () => {
    await using app = await startApp({
      script: [
        call("write", { path: "a", content: "" }),
        say('It is 100% "done".'),
        { status: 400, message: "No." },
        call("ls"),
        say("Listed."),
      ],
    });
    const host = startHost(app);
    for (const prompt of ["refused", "failed", "listed"]) await host.run({ prompt });
    const goals = async (params) => (await host.call("runs.search", params)).runs.map(({ goal }) => goal);
    expect(await goals({ status: "completed" })).toEqual(["listed", "refused"]);
    expect(await goals({ terminalCode: "provider_rejected" })).toEqual(["failed"]);
    expect(await goals({ refusalCode: "needs_person" })).toEqual(["refused"]);
    expect(await goals({ tool: "ls", status: "completed" })).toEqual(["listed"]);
    expect(await goals({ text: '0% "DONE' })).toEqual(["refused"]);
    expect([await goals({ text: "runId" }), await goals({ text: "' OR 1 --" })]).toEqual([[], []]);

    app.model.play(() => say("ok"));
    const later = Array.from({ length: 10 }, (_, at) => `later ${at}`);
    for (const prompt of later) await host.run({ prompt });
    expect(await goals({ text: "ater", limit: 9 })).toEqual(later.slice(1).reverse());
    expect(await goals({ text: "aile" })).toEqual(["failed"]);
  });

  test("configure a session's model, effort and permission for its next runs", async () => {
    await using app = await startApp({ script: () => say("ok") });
    const host = startHost(app);
    const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
    await host.call("sessions.configure", { sessionId, model: "lab/qwen", effort: "low", permission: "full" });
    expect((await host.request("sessions.configure", { sessionId, model: "none/x" })).error.data.code).toBe(
      "invalid_config",
    );
    await host.run({ sessionId, attended: true });
    await host.run({ sessionId });
    expect(host.of("run.started").map(({ pins }) => [pins.model, pins.effort, pins.permission])).toEqual([
      ["lab/qwen", "low", "full"],
      ["lab/qwen", "low", "ask"],
    ]);
  });
});

describe("methods as subcommands", () => {
  test("print the result, and stay until a run that they start has settled", async () => {
    await using app = await startApp({ script: [{ text: "Done.", delayMs: 200 }] });
    const { runId } = JSON.parse(
      (await app.cli(["rpc", "sessions", "run", "-"], { stdin: '{"prompt":"go","cwd":"."}' })).stdout,
    );
    const { stdout, exitCode } = await app.cli(["rpc", "runs", "find", JSON.stringify({ runId })]);
    expect([JSON.parse(stdout).text, exitCode]).toEqual(["Done.", 0]);
  });

  test.concurrent.each([
    ["completes", 0, [say("Done.")], {}],
    ["fails", 1, [{ status: 400, message: "No." }], {}],
    ["needed a person", 3, [call("write", { path: "a", content: "" }), say("Done.")], {}],
    ["runs out of calls", 3, () => call("ls"), { toolCalls: 1 }],
  ])("exit as `xagent run` does after a run that %s", async (_, code, script, limits) => {
    await using app = await startApp({ script });
    const started = await app.cli(["rpc", "sessions", "run", JSON.stringify({ prompt: "go", cwd: ".", limits })]);
    const params = JSON.stringify({ runId: JSON.parse(started.stdout).runId });
    const [waited, found] = await Promise.all(["wait", "find"].map((verb) => app.cli(["rpc", "runs", verb, params])));
    expect([started.exitCode, waited.exitCode, found.exitCode]).toEqual([code, code, 0]);
  });

  test.each([
    [["runs", "find", '{"runId":"x"}'], "not_found"],
    [["runs", "find"], "invalid_params"],
    [["runs", "find", "{runId}"], "parse_error"],
    [["runs", "fnd"], "method_not_found"],
    [["nope", "--help"], "method_not_found"],
    [["runs", "list", "--nonsense"], "invalid_request"],
    [["host", "register"], "invalid_request"],
  ])("%j puts its error on stderr as JSON", async (args, code) => {
    await using app = await startApp();
    const { stdout, stderr, exitCode } = await app.cli(["rpc", ...args]);
    expect([stdout, JSON.parse(stderr).data.code, exitCode]).toEqual(["", code, 2]);
  });

  test("are those of the schema, each with help from it", async () => {
    await using app = await startApp();
    const { methods } = JSON.parse((await app.cli(["rpc", "schema"])).stdout);
    expect(methods.length).toBeGreaterThan(20);
    for (const { name, description, params } of methods) {
      const { stdout } = await app.cli(["rpc", ...name.split("."), "--help"]);
      for (const text of [description, ...params.map(({ name }) => `  ${name}`)]) expect(stdout).toContain(text);
    }
  });
});

test("real events and results fit the published schema", async () => {
  await using app = await startApp({
    script: [{ ...call("write", { path: "a", content: "a" }), reasoning: "Hm." }, say("Done.")],
  });
  const { methods, components } = JSON.parse((await app.cli(["rpc", "schema"])).stdout);
  const hasRequiredLate = ({ params }) =>
    params.some(({ required }, at) => required && params[at - 1]?.required === false);
  expect(methods.filter(hasRequiredLate)).toEqual([]);
  const problems = (schema, value) => new Validator(schema, "7").validate(value).errors;
  const host = startHost(app);
  const ask = async (name, params) => {
    const result = await host.call(name, params);
    expect(problems(methods.find((method) => method.name === name).result.schema, result)).toEqual([]);
    return result;
  };
  const { runId, sessionId } = await ask("sessions.run", { prompt: "go", cwd: app.repo, attended: true });
  const { decisionId } = await host.decision();
  await ask("decisions.wait", { sessionId });
  await ask("decisions.answer", { decisionId, allow: true, remember: "session" });
  for (const name of ["runs.wait", "runs.events"]) await ask(name, { runId });
  for (const name of ["sessions.get", "sessions.configure", "approvals.list", "runs.list"])
    await ask(name, { sessionId });
  for (const name of ["sessions.list", "accounts.list", "models.list"]) await ask(name, {});
  expect(host.events.flatMap((event) => problems(components.schemas[event.type], event))).toEqual([]);
});

test("parameters that are too deep or too many are refused unchecked, and a long one is not quoted whole", async () => {
  await using app = await startApp({ git: false });
  const host = startHost(app);
  const refusal = async (runId) => (await host.request("runs.find", { runId })).error.message;
  expect(await refusal(JSON.parse("[".repeat(64) + "]".repeat(64)))).toContain("more than 64 levels");
  expect(await refusal(Array(200_000).fill(0))).toContain("more than 200000 values");
  expect((await refusal("x".repeat(1_000_000))).length).toBeLessThanOrEqual(100_000);
});

test("SIGTERM ends a server whose client has stopped reading, and its run is settled", async () => {
  await using app = await startApp({ script: [{ ...call("ls"), text: "word ".repeat(60_000) }, { hang: true }] });
  const request = { jsonrpc: "2.0", id: 1, method: "sessions.run", params: { prompt: "go", cwd: app.repo } };
  app.sh("mkfifo ../unread");
  const server = app.spawn(["rpc", "serve"], { stdin: "pipe", through: ["sh", "-c", 'exec "$0" "$@" 1<> ../unread'] });
  await Promise.all([server.child.stdin.write(`${JSON.stringify(request)}\n`), server.child.stdin.flush()]);
  await eventually(() => app.model.requests[1]);
  server.child.kill("SIGTERM");
  expect(await server.child.exited).toBe(143);
  expect(JSON.parse((await app.cli(["runs", "--json"])).stdout).runs[0].terminalCode).toBe("aborted");
});
