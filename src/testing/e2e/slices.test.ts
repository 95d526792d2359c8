import { describe, expect, test } from "bun:test";
import { MODELS, startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { filler, workerModel } from "../worker-model.ts";

const wasRefused = ({ results, newText }) =>
  !newText.includes("continues it") && results.some(({ text }) => text.includes("(budget)"));
const orHandoff = (request, turn) => (wasRefused(request) ? say("HANDOFF") : turn);
const checklist = (status) => call("checklist_write", { items: [{ text: "ITEM", status }] });

describe("a budget", () => {
  test("refuses the next call, takes a handoff, and leaves a checkpoint from the run's own evidence", async () => {
    await using app = await startApp({
      script: [
        checklist("in_progress"),
        calls(
          ["write", { path: "a.txt", content: "a" }],
          ["bash", { command: "exit 7" }],
          ["write", { path: "b.txt", content: "b" }],
        ),
        say("I changed z.txt and all passes."),
      ],
    });
    const { result, exitCode, of, outcomes } = await app.run(["--auto", "--max-tool-calls", "3", "go"]);
    expect([result.status, result.terminalCode, exitCode, outcomes[3].code]).toEqual([
      "interrupted",
      "slice_complete",
      3,
      "budget",
    ]);
    expect(app.model.requests[2].results[2].text).toContain("handoff");
    expect(of("checkpoint")).toMatchObject([
      {
        reason: "The run used its budget of 3 tool calls.",
        checklist: [{ text: "ITEM", status: "in_progress" }],
        filesChanged: ["a.txt"],
        commands: [{ command: "exit 7", outcome: "exit 7" }],
        handoff: "I changed z.txt and all passes.",
      },
    ]);
  });

  test("ends the run at a further call, and does not stop one that needs no more", async () => {
    await using app = await startApp({ script: [call("ls"), call("ls"), call("ls"), call("ls"), say("Done.")] });
    const { result, outcomes } = await app.run(["--max-tool-calls", "1", "go"]);
    expect([result.terminalCode, ...outcomes.map(({ code }) => code)]).toEqual([
      "slice_complete",
      undefined,
      "budget",
      "budget",
    ]);
    expect((await app.run(["--continue", "--max-tool-calls", "1", "go"])).result.terminalCode).toBe("finished");
  });

  test.each([
    [["--max-new-tokens", "2500"], "slice_complete", 2],
    [["--max-cost", "0.35"], "cost_limit", 3],
    [["--max-cost", "0.35", "--max-tool-calls", "1", "--slices", "9"], "cost_limit", 1],
  ])("%j ends as %s after %d calls", async (flags, code, ran) => {
    const usage = { input: 500, cacheRead: 50_000, output: 500 };
    await using app = await startApp({
      config: { models: { [MODELS.anthropic]: { price: { input: 100, output: 100, cacheRead: 0 } } } },
      script: (request) => ({ ...orHandoff(request, call("ls")), usage }),
    });
    const { result, of } = await app.run([...flags, "go"]);
    expect([result.terminalCode, of("tool.completed").length]).toEqual([code, ran]);
  });

  test("of minutes runs out", async () => {
    await using app = await startApp({ script: (request) => ({ ...orHandoff(request, call("ls")), delayMs: 30 }) });
    expect((await app.run(["--max-minutes", "0.002", "go"])).result.terminalReason).toContain("0.002 minutes");
  });

  test("of compactions runs out, except by default in a small window", async () => {
    const full = (input) =>
      workerModel((step, request) =>
        orHandoff(request, step < 5 ? { ...call("find", { pattern: `${step}` }), usage: { input } } : say("Done.")),
      );
    await using large = await startApp({ contextWindow: 100_000, script: full(99_000) });
    const stopped = await large.run(["go"]);
    expect([stopped.result.terminalCode, stopped.result.text, stopped.of("compaction").length]).toEqual([
      "slice_complete",
      "HANDOFF",
      2,
    ]);
    await using small = await startApp({ contextWindow: 32_000, script: full(31_000) });
    const done = await small.run(["go"]);
    expect([done.result.terminalCode, done.of("compaction").length]).toEqual(["finished", 5]);
  });

  test("of cost on a model with no known price is a configuration error", async () => {
    await using app = await startApp({ api: "chat" });
    const { exitCode, stderr } = await app.run(["--max-cost", "1", "go"]);
    expect([exitCode, stderr]).toEqual([2, expect.stringContaining('models["lab/qwen"].price')]);
  });

  test("does not mind repeated work", async () => {
    const round = (_, i) => [
      call("read", { path: "n.txt" }),
      call("edit", { path: "n.txt", old_string: `${i}`, new_string: `${i + 1}` }),
      call("bash", { command: "grep -qx 12 n.txt" }),
    ];
    await using app = await startApp({
      files: { "n.txt": "0\n" },
      script: [...Array.from({ length: 12 }, round).flat(), say("Done.")],
    });
    const { exitCode, outcomes } = await app.run(["--auto", "go"]);
    expect([exitCode, app.read("n.txt"), outcomes.filter(({ isError }) => isError).length]).toEqual([0, "12\n", 11]);
  });
});

describe("continuing", () => {
  test("starts a new run with the stopped one's pins and checklist, and never reopens the old one", async () => {
    await using app = await startApp({
      files: { "sub/a": "" },
      script: [checklist("pending"), call("ls"), say("HANDOFF")],
    });
    const first = await app.run(["--auto", "--effort", "low", "--cwd", "sub", "--max-tool-calls", "1", "THE-REQUEST"]);
    const { runId } = first.result;

    app.configure({ model: MODELS.chat, effort: "high" });
    app.model.play([checklist("done"), say("Done.")]);
    const { stdout, exitCode } = await app.cli(["runs", "continue", runId, "--json"], { cwd: app.home });
    const [started, inherited] = stdout.split("\n", 2).map((line) => JSON.parse(line));
    expect([exitCode, started.resumedFromRunId, inherited.items]).toEqual([
      0,
      runId,
      [{ text: "ITEM", status: "pending" }],
    ]);
    expect(started.pins).toEqual(first.of("run.started")[0].pins);
    expect(app.model.requests[3].newText).toMatch(/THE-REQUEST.*\[ \] ITEM/s);

    const old = JSON.parse((await app.cli(["runs", "show", runId, "--json"])).stdout);
    expect(old).toMatchObject({ terminalCode: "slice_complete", continuedAsRunId: started.runId });
    expect((await app.cli(["runs", "continue", runId])).stderr).toContain(`already continued as ${started.runId}`);
    expect((await app.cli(["runs", "continue", started.runId])).stderr).toContain("no work left");
  });

  test("happens by itself with --slices, up to that many, and ends in one result line", async () => {
    await using app = await startApp({
      script: (request) => ({ ...orHandoff(request, call("ls")), usage: { output: 1 } }),
    });
    const { of, result, stdout } = await app.run(["--max-tool-calls", "2", "--slices", "3", "go"]);
    const ids = of("run.started").map(({ runId }) => runId);
    expect(of("run.started").map(({ resumedFromRunId }) => resumedFromRunId)).toEqual([null, ids[0], ids[1]]);
    expect(stdout.match(/"type":"result"/g)).toHaveLength(1);
    expect(result).toMatchObject({ runId: ids[2], terminalCode: "slice_complete", usage: { outputTokens: 12 } });
  });

  test("3,000 calls in a 32,000-token window finish across slices with the checklist intact", async () => {
    const items = (done) =>
      Array.from({ length: 30 }, (_, i) => ({ text: `Part ${i}`, status: i < done ? "done" : "pending" }));
    let made = 0;
    const lost = [];
    const work = (_step, request) => {
      if (wasRefused(request)) {
        made--;
        return say("HANDOFF");
      }
      if (made > 0 && !request.raw.includes("Part 29")) lost.push(made);
      if (made > 3000) return say("Done.");
      return made++ % 100 === 0
        ? call("checklist_write", { items: items((made - 1) / 100) })
        : call("read", { path: "a.ts", limit: 1000 + made });
    };
    await using app = await startApp({
      files: { "a.ts": filler(1000) },
      contextWindow: 32_000,
      server: { keepRequests: false },
      script: workerModel(work),
    });
    const { result, of } = await app.run(["--slices", "20", "go"]);
    expect([result.terminalCode, of("tool.completed").length, of("run.started").length, lost]).toEqual([
      "finished",
      3001,
      10,
      [],
    ]);
    expect(of("checklist.updated").at(-1).items).toEqual(items(30));
  }, 240_000);
});

describe("steering", () => {
  test("is delivered before the next request, from another process too", async () => {
    const held = Promise.withResolvers();
    await using app = await startApp({ script: ({ index }) => (index === 0 ? held.promise : say("Done.")) });
    const run = app.start(["go"]);
    const { runId } = await run.until("run.started");
    await eventually(() => app.model.requests[0]);
    await app.cli(["runs", "steer", runId, "use tabs"]);
    held.resolve(say("Done with spaces."));
    const { of, result } = await run.finished();
    expect([app.model.requests[1].newText, result.text]).toEqual(["use tabs", "Done."]);
    expect(of("message.completed").map(({ kind }) => kind)).toEqual(["text", "steering", "text"]);
  });

  test("that races the run's end is either refused or delivered once", async () => {
    await using app = await startApp({ script: () => ({ text: "Done.", delayMs: 4 }) });
    const [owner, other] = [startHost(app), startHost(app)];
    const outcomes = new Set();
    for (let i = 0; i < 40 || (outcomes.size < 2 && i < 200); i++) {
      const { runId, sessionId } = await owner.start();
      await Bun.sleep(i % 10 === 9 ? 5 * i : i % 10);
      const { error } = await other.request("runs.steer", { runId, text: `STEER-${i}.` });
      await owner.call("runs.wait", { runId });
      const { entries } = await owner.call("sessions.get", { sessionId });
      const times = error ? 0 : 1;
      outcomes.add(error?.data.code);
      expect(entries.filter(({ kind }) => kind === "steering")).toHaveLength(times);
      expect(app.model.requests.at(-1).raw.split(`STEER-${i}.`)).toHaveLength(times + 1);
    }
    expect(outcomes).toEqual(new Set([undefined, "run_not_live"]));
  });

  test("to a run that is then interrupted is kept for the next", async () => {
    await using app = await startApp({ script: [{ hang: true }, say("ok")] });
    const host = startHost(app);
    const { runId } = await host.start();
    await eventually(() => app.model.requests[0]);
    await host.call("runs.steer", { runId, text: "STEER" });
    await host.call("runs.interrupt", { runId });
    await host.call("runs.wait", { runId: (await host.call("runs.continue", { runId })).runId });
    expect(app.model.requests[1].newText).toMatch(/^STEER$/m);
  });
});

describe("a message that comes", () => {
  test.each([
    ["during a retry's wait", { status: 529, headers: { "retry-after": "0" } }, 0],
    ["during a compaction", say("A summary."), 1],
  ])("%s is in the very next request", async (_, answer, heldAt) => {
    const held = Promise.withResolvers();
    const first = { ...call("ls"), usage: { input: 190_000 } };
    await using app = await startApp({
      contextWindow: 200_000,
      script: ({ index }) => (index === heldAt ? held.promise : index === 0 ? first : say("Done.")),
    });
    const host = startHost(app);
    const { runId } = await host.start();
    await eventually(() => app.model.requests[heldAt]);
    await host.call("runs.steer", { runId, text: "STEER" });
    held.resolve(answer);
    await host.call("runs.wait", { runId });
    expect(app.model.requests.slice(heldAt + 1).map(({ newText }) => newText.endsWith("STEER"))).toEqual([true]);
  });

  test.each([0, 1])("as the model stops for a decision (request %d) lets it go on", async (heldAt) => {
    const held = Promise.withResolvers();
    const stopping = [call("finish", { status: "needs_decision", reason: "A or B?" }), say("A or B?")];
    const after = [call("ls"), say("Did B.")];
    await using app = await startApp({
      script: ({ index }) => (index === heldAt ? held.promise : index < heldAt ? stopping[index] : after.shift()),
    });
    const host = startHost(app);
    const { runId } = await host.start();
    await eventually(() => app.model.requests[heldAt]);
    await host.call("runs.steer", { runId, text: "B" });
    held.resolve(stopping[heldAt]);
    expect([(await host.call("runs.wait", { runId })).text, host.of("tool.refused")]).toEqual(["Did B.", []]);
  });
});

test("a handoff that fails costs neither the checkpoint nor the next slice", async () => {
  await using app = await startApp({ script: [call("ls"), call("ls"), { status: 400 }, say("Done.")] });
  const { result, of } = await app.run(["--max-tool-calls", "1", "--slices", "2", "go"]);
  expect([result.text, of("checkpoint").length, of("notice")[0].code]).toEqual(["Done.", 1, "handoff_failed"]);
});

test.each([
  ["--max-cost", "0.01", "cost_limit"],
  ["--max-new-tokens", "5000", "slice_complete"],
])("%s holds on a server that reports no usage", async (flag, limit, code) => {
  await using app = await startApp({
    api: "chat",
    config: { models: { [MODELS.chat]: { contextWindow: 100_000, price: { input: 2, output: 10 } } } },
    script: (request) => ({ ...orHandoff(request, call("ls")), usage: null }),
  });
  const { result, of } = await app.run([flag, limit, "go"]);
  expect([result.terminalCode, of("tool.completed").length < 3, of("usage.updated")]).toEqual([code, true, []]);
  expect(of("notice")).toMatchObject([{ code: "usage_estimated" }]);
});

test("Full Permission from a setting does not follow a run that is continued unattended", async () => {
  const write = call("write", { path: "a", content: "" });
  await using app = await startApp({
    config: { permission: "full" },
    script: [{ status: 400 }, write, say("Refused.")],
  });
  const { runId } = await startHost(app).run({ attended: true });
  const { exitCode, stderr } = await app.cli(["runs", "continue", runId]);
  expect([exitCode, stderr]).toEqual([3, expect.stringMatching(/does not apply.*needs_person/s)]);
});
