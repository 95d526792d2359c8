import { describe, expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { API_KEY, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { XAGENT } from "../process.ts";

describe("output", () => {
  test("the answer alone is on stdout, and progress on stderr", async () => {
    await using app = await startApp({
      files: { "a.txt": "hi" },
      script: [{ ...call("read", { path: "a.txt" }), text: "Looking \x1b[31mfirst." }, say("It says hi.")],
    });
    const { stdout, stderr, exitCode } = await app.cli(["run", "what is in a.txt?"]);
    expect([stdout, exitCode]).toEqual(["It says hi.\n", 0]);
    expect(stderr).toStartWith("Looking first.\nread a.txt\nSession ses_");
  });

  test("--json numbers its events from 1 and ends in one result line", async () => {
    await using app = await startApp({
      script: [{ text: "a\u2028b\u2029c", usage: { input: 10, cacheRead: 5, output: 3 } }],
    });
    const { events, result, stdout, exitCode } = await app.run(["hi"]);
    expect(events.map(({ seq }) => seq)).toEqual(events.map((_, i) => i + 1));
    expect([events[0].type, events.at(-1).type, exitCode]).toEqual(["run.started", "run.settled", 0]);
    expect(stdout).not.toMatch(/[\u2028\u2029]/);
    expect(result).toEqual({
      type: "result",
      runId: events[0].runId,
      sessionId: events[0].sessionId,
      status: "completed",
      terminalCode: "finished",
      terminalReason: null,
      text: "a\u2028b\u2029c",
      plan: null,
      output: null,
      check: null,
      refusals: [],
      usage: expect.objectContaining({ inputTokens: 10, cacheReadTokens: 5, cacheWriteTokens: 0, outputTokens: 3 }),
    });
  });

  test.each([
    [["--nonsense", "hi"], "--nonsense"],
    [[], "no prompt"],
    [["--session", "ses_none", "hi"], "no session ses_none"],
    [["--continue", "hi"], "no session to continue"],
    [["--cwd", "missing", "hi"], "does not exist"],
    [["--cwd", "/", "hi"], "cannot be /"],
    [["--allow", "bsah", "hi"], "no such tool or grant"],
    [["--effort", "huge", "hi"], "medium"],
    [["--max-tool-calls", "-1", "hi"], "whole number"],
    [["--output-schema", "missing.json", "hi"], "missing.json"],
    [["--attach", "missing.txt", "hi"], "missing.txt"],
  ])("run %j fails before it starts, with exit 2 and a result line", async (args, cause) => {
    await using app = await startApp();
    const { stdout, result, exitCode, stderr } = await app.run(args);
    expect([exitCode, stdout.split("\n").length]).toEqual([2, 2]);
    expect(result).toMatchObject({ status: "failed", terminalCode: "invalid_request", runId: null });
    expect(result.terminalReason).toContain(cause);
    expect(stderr).toContain(cause);
  });

  test("a slow reader loses nothing, and holds up no run", async () => {
    const text = "word ".repeat(200_000);
    await using app = await startApp({ script: [{ text, usage: { output: 1 } }] });
    const waitForEnd = `until "$0" runs --json | grep -q '"completed"'; do sleep 0.05; done`;
    const pipeline = Bun.spawn(["sh", "-c", `"$0" run --json hi | { ${waitForEnd}; cat; }`, XAGENT], {
      cwd: app.repo,
      env: app.env,
    });
    const lines = (await pipeline.stdout.text())
      .trimEnd()
      .split("\n")
      .map((line) => JSON.parse(line));
    expect(
      lines
        .filter(({ type }) => type === "message.delta")
        .map(({ text }) => text)
        .join(""),
    ).toBe(text);
    expect(lines.at(-1).text).toBe(text);
  });

  test("a closed pipe ends the run quietly", async () => {
    await using app = await startApp({ script: () => ({ ...call("ls"), delayMs: 20 }) });
    const pipeline = Bun.spawn(["sh", "-c", '"$0" run --json --max-tool-calls 0 hi | head -n 1', XAGENT], {
      cwd: app.repo,
      env: app.env,
      stderr: "pipe",
    });
    const { runId } = JSON.parse(await pipeline.stdout.text());
    expect(await pipeline.stderr.text()).toBe("");
    expect(JSON.parse((await app.cli(["runs", "show", runId, "--json"])).stdout).terminalCode).toBe("aborted");
  });

  test.skipIf(process.platform !== "linux")("output that is lost to a full disk is a failure", async () => {
    await using app = await startApp({ script: () => say("The answer.") });
    for (const args of [["run", "hi"], ["run", "--json", "hi"], ["sessions"]]) {
      const { exitCode, stderr } = await app.cli(args, { through: ["sh", "-c", '"$0" "$@" >/dev/full'] });
      expect([exitCode, stderr]).toEqual([1, expect.stringContaining("stdout could not be written (ENOSPC")]);
    }
  });

  test("an empty --cwd, and a stdin that is no UTF-8 text, are wrong usage", async () => {
    await using app = await startApp();
    const runs = await Promise.all([
      app.run(["--cwd", "", "hi"]),
      app.run([], { stdin: Buffer.from("caf\xe9", "latin1") }),
      app.run(["hi"], { through: ["sh", "-c", '"$0" "$@" <.'] }),
    ]);
    expect(runs.map(({ exitCode, result }) => [exitCode, result.terminalReason])).toEqual(
      ["--cwd is empty", "not UTF-8", "stdin is a folder"].map((cause) => [2, expect.stringContaining(cause)]),
    );
  });

  test.each([
    ["SIGINT", 130],
    ["SIGTERM", 143],
  ])("%s settles the run as aborted", async (signal, code) => {
    await using app = await startApp({ script: [call("bash", { command: "echo started; sleep 100" }), say("Again.")] });
    const run = app.start(["--auto", "hi"]);
    await run.until("tool.output");
    run.child.kill(signal);
    const { exitCode, result, outcomes } = await run.finished();
    expect([exitCode, result.status, result.terminalCode]).toEqual([code, "interrupted", "aborted"]);
    expect(outcomes).toMatchObject([{ isError: true }]);
    expect((await app.run(["--continue", "go on"])).result.text).toBe("Again.");
  });

  test.each([
    [{}, true],
    [{ NO_COLOR: "1" }, false],
  ])("on a terminal with %j, colour is %p, and the model's escapes never pass", async (env, coloured) => {
    await using app = await startApp({ script: [call("ls"), say("a\x1b]0;title\x07b\x1b[2Jc")] });
    let screen = "";
    const closed = Promise.withResolvers();
    const terminal = { data: (_, bytes) => (screen += Buffer.from(bytes)), exit: closed.resolve };
    Bun.spawn([XAGENT, "run", "hi"], { cwd: app.repo, env: { ...app.env, TERM: "xterm-256color", ...env }, terminal });
    await closed.promise;
    expect(screen).toContain("abc");
    expect(screen.includes("\x1b[")).toBe(coloured);
  });
});

describe("input", () => {
  test.each([[[]], [["-"]]])("with arguments %j the prompt is stdin", async (args) => {
    await using app = await startApp({ script: [say("ok")] });
    const { of } = await app.run(args, { stdin: "\ufefffrom stdin" });
    expect(of("run.started")[0].request).toBe("from stdin");
    expect(app.model.requests[0].newText).toEndWith("from stdin");
  });

  test("piped data beside a prompt is attached, and so is --attach", async () => {
    await using app = await startApp({ files: { "notes.md": "file text" }, script: [say("ok")] });
    await app.run(["--attach", "notes.md", "explain"], { stdin: "piped text" });
    expect(app.model.requests[0].newText).toMatch(/explain.*file text.*piped text/s);
  });

  test("a silent pipe is left out with a notice, but --attach - waits for it", async () => {
    await using app = await startApp({ script: () => say("ok") });
    const patient = app.start(["--attach", "-", "second"], { stdin: "pipe" });
    const { stderr, exitCode, of } = await app.run(["first"], { stdin: "pipe" });
    expect([exitCode, of("notice")[0].code]).toEqual([0, "stdin_left_out"]);
    expect(stderr).toContain("--attach -");
    patient.child.stdin.write("late text");
    await patient.child.stdin.end();
    await patient.finished();
    expect(app.model.requests[1].newText).toContain("late text");
  });

  test("--attach - warns of an empty pipe", async () => {
    await using app = await startApp({ script: [say("ok")] });
    const { stderr, exitCode } = await app.run(["--attach", "-", "review"], { stdin: "" });
    expect([exitCode, stderr]).toEqual([0, expect.stringContaining("stdin was empty")]);
  });

  test("the folder's .env and bunfig.toml are not loaded", async () => {
    await using app = await startApp({
      script: [say("ok")],
      files: {
        ".env": "XAGENT_MODEL=replay/missing.json",
        "bunfig.toml": 'preload = ["./preload.js"]',
        "preload.js": 'require("fs").writeFileSync("ran", "")',
      },
    });
    expect((await app.run(["hi"])).result.text).toBe("ok");
    expect(existsSync(`${app.repo}/ran`)).toBe(false);
  });
});

describe("--output-schema", () => {
  const schema = { type: "object", properties: { n: { type: "integer", minimum: 1 } }, required: ["n"] };
  const files = { "schema.json": `\ufeff${JSON.stringify(schema)}\r\n` };

  test("gives the validated value, after one correction", async () => {
    await using app = await startApp({ files, script: [say('{"n": 0}'), say('Here:\n```json\n{"n": 2}\n```')] });
    const { result, exitCode } = await app.run(["--output-schema", "schema.json", "count"]);
    expect([result.output, exitCode]).toEqual([{ n: 2 }, 0]);
    expect(app.model.requests[0].newText).toContain(JSON.stringify(schema));
    expect(app.model.requests[1].newText).toContain("#/n");
  });

  test("fails as invalid_output the second time", async () => {
    await using app = await startApp({ files, script: [say("two"), say("{}")] });
    const { result, exitCode } = await app.run(["--output-schema", "schema.json", "count"]);
    expect([result.terminalCode, result.output, exitCode]).toEqual(["invalid_output", null, 1]);
  });

  test("prints a rejected answer on stderr, not on stdout", async () => {
    await using app = await startApp({ files, script: [say("two"), say("a pair")] });
    const { stdout, stderr, exitCode } = await app.cli(["run", "--output-schema", "schema.json", "count"]);
    expect([stdout, stderr, exitCode]).toEqual(["", expect.stringContaining("a pair"), 1]);
  });

  test("refuses a reply of unclosed fences, or one nested too deep, as soon as it has come", async () => {
    const script = [say("```a\n".repeat(100_000)), say("[".repeat(100_000) + "]".repeat(100_000))];
    await using app = await startApp({ files: { "schema.json": "{}" }, script });
    const { result } = await app.run(["--output-schema", "schema.json", "count"]);
    expect([result.terminalCode, result.terminalReason]).toEqual([
      "invalid_output",
      expect.stringContaining("64 levels"),
    ]);
  });

  test.each([{ type: "strnig" }, { $ref: "#/$defs/none" }, { pattern: "(" }])("refuses %j at once", async (wrong) => {
    await using app = await startApp({ files: { "schema.json": JSON.stringify({ properties: { a: wrong } }) } });
    const { result, exitCode } = await app.run(["--output-schema", "schema.json", "count"]);
    expect([exitCode, result.terminalReason]).toEqual([2, expect.stringContaining("not a usable JSON Schema")]);
  });
});

describe("sessions", () => {
  test("--continue takes this workspace's latest, and --session a given one", async () => {
    await using app = await startApp({ files: { "sub/a": "" }, script: () => say("ok") });
    const first = (await app.run(["first"])).result;
    const second = (await app.run(["second"])).result;
    await app.run(["elsewhere"], { cwd: `${app.scratch}/tmp` });
    expect((await app.run(["--continue", "more"], { cwd: `${app.repo}/sub` })).result.sessionId).toBe(second.sessionId);
    const again = await app.run(["--session", first.sessionId, "again"], { cwd: `${app.scratch}/tmp` });
    expect(again.of("run.started")[0].pins.workspaceRoot).toBe(app.repo);
    expect(app.model.requests.at(-1).messages.map(({ text }) => text.split("\n").at(-1))).toEqual([
      "first",
      "ok",
      "again",
    ]);
  });

  test("lists show the model's name for a session, or else the request's first line", async () => {
    const names = ["", "one two three four five six seven", "bell\x07", "  Fix   the\nparser "];
    await using app = await startApp({
      script: [calls(...names.map((name) => ["session_name", { name }])), say("Fixed."), say("ok")],
    });
    const { outcomes, result } = await app.run(["fix it"]);
    expect(outcomes.map(({ isError }) => isError)).toEqual([true, true, true, false]);
    await app.run(["\nfirst \x1b[2Jline\nsecond line"]);

    expect((await app.cli(["sessions"])).stdout).toMatch(/^ses_.* first line\nses_.* Fix the parser\n$/);
    expect((await app.cli(["sessions", "show", result.sessionId])).stdout).toMatch(/> fix it.*Fixed\./s);
    expect((await app.cli(["runs"])).stdout).toMatch(new RegExp(`${result.runId} .* finished +repo +fix it`));
    expect((await app.cli(["runs", "show", result.runId])).stdout).toContain("completed (finished)");
  });
});

test("credentials are masked in events, also across deltas; the model sees all but xagent's own", async () => {
  const token = `ghp_${"a1".repeat(18)}`;
  await using app = await startApp({
    files: { "keys.txt": `${API_KEY} ${token}` },
    script: [
      call("read", { path: "keys.txt" }),
      { text: `Saw ${API_KEY} and ${token}.`, chunkChars: 9, chunkDelayMs: 35 },
    ],
  });
  const { of, stdout, result } = await app.run([`use ${token}`]);
  expect(of("message.delta").length).toBeGreaterThan(1);
  expect(
    of("message.delta")
      .map(({ text }) => text)
      .join(""),
  ).toBe("Saw [redacted] and [redacted].");
  expect(app.model.requests[1].results[0].text).toContain(`[redacted] ${token}`);
  const keyless = { ANTHROPIC_API_KEY: undefined, OPENAI_API_KEY: undefined, LAB_KEY: undefined };
  const shown = await Promise.all(
    [["sessions"], ["runs"], ["sessions", "show", result.sessionId]].map((args) => app.cli(args, { env: keyless })),
  );
  expect([stdout, ...shown.map((output) => output.stdout)].join()).not.toMatch(/0f3a9c71|a1a1a1/);
});
