import { describe, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { childOf, familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { workerModel } from "../worker-model.ts";

const plan = (title) => say(`<proposed_plan>\n# ${title}\n## Steps\n1. Write db.txt.\n</proposed_plan>`);
const SKETCH = "+------+--+  \n| List |  |\n\n+------+--+";
const QUESTIONS = [
  {
    label: "Store",
    question: "Which?",
    choices: [
      { label: "SQLite", uiSketch: SKETCH },
      { label: "Postgres", description: "Heavier." },
    ],
  },
  { label: "Extras", question: "Any?", multi: true, choices: [{ label: "Cache" }, { label: "Logs" }] },
];
const ask = call("ask_user", { questions: QUESTIONS });
const fingerprint = (app) =>
  app.sh("find . -printf '%p %y %m %s %T@ %C@\\n' | sort; find . -type f -exec cksum {} + | sort");

test("from a question through a plan and a revision to its implementation", async () => {
  await using app = await startApp({
    script: [
      ask,
      plan("Use SQLite"),
      plan("Use SQLite in WAL mode"),
      call("write", { path: "db.txt", content: "wal" }),
      say("Built."),
    ],
  });
  const host = startHost(app);
  const terms = { plan: true, attended: true, permission: "auto" };
  const { runId, sessionId } = await host.start(terms);
  const { decisionId, questions } = await host.decision();
  expect([questions, (await host.call("runs.find", { runId })).status]).toEqual([QUESTIONS, "waiting_for_answer"]);
  expect((await host.request("plans.implement", { runId })).error.message).toContain("nothing to implement");

  const wrongAnswers = [
    { allow: true },
    { answers: [{ choices: ["SQLite"] }] },
    { answers: [{ choices: ["MySQL"] }, { note: "x" }] },
    { answers: [{ choices: ["SQLite", "Postgres"] }, { note: "x" }] },
    { answers: [{ choices: [] }, { note: "x" }] },
  ];
  for (const wrong of wrongAnswers) {
    expect((await host.request("decisions.answer", { decisionId, ...wrong })).error.data.code).toBe("invalid_params");
  }
  await host.call("decisions.answer", {
    decisionId,
    answers: [{ note: "Whatever is lightest." }, { choices: ["Cache", "Logs"] }],
  });
  expect((await host.call("runs.wait", { runId })).plan).toMatchObject({ outcome: "plan_ready", title: "Use SQLite" });
  expect(app.model.requests[1].results[0].text).toMatch(/Store: .*Whatever is lightest.*Extras: Cache, Logs/s);

  const revised = await host.run({ ...terms, sessionId, prompt: "Use WAL." });
  const built = await host.call("runs.wait", {
    runId: (await host.call("plans.implement", { runId: revised.runId })).runId,
  });
  expect([built.sessionId, built.plan, built.text, app.read("db.txt")]).toEqual([sessionId, null, "Built.", "wal"]);

  const [first, , revising, building] = app.model.requests;
  expect([building.system, building.tools]).toEqual([first.system, first.tools]);
  expect(revising.newText).toBe("Use WAL.");
  expect(building.newText).toMatch(/"plan-mode">\nWithdrawn.*# Use SQLite in WAL mode/s);
});

test("the instructions are whole, even in a small window, and are in the checkpoint after a compaction", async () => {
  const instructions = await Bun.file(`${import.meta.dir}/../../features/plan/instructions.md`).text();
  const turns = [{ ...call("ls"), usage: { input: 7_900 } }, plan("Done")];
  await using app = await startApp({
    contextWindow: 8_000,
    config: { plan: { shell: true } },
    script: workerModel((step) => turns[step]),
  });
  const { of, exitCode } = await app.run(["--plan", "go"]);
  expect([of("notice"), of("compaction").length, exitCode]).toEqual([[], 1, 0]);
  const sectionIn = (text) => text.match(/"plan-mode">\n(.*?)\n<\/harness>/s)[1];
  expect(sectionIn(app.model.requests[0].newText)).toStartWith(instructions);
  expect(sectionIn(app.model.requests[0].newText).length).toBeLessThanOrEqual(4_000);
  const last = app.model.requests.at(-1);
  expect([
    sectionIn(last.messages[0].text).startsWith(instructions),
    last.raw.split("You are in plan mode").length,
  ]).toEqual([true, 2]);
});

describe.each([
  ["anthropic", false, call("edit", { path: "a.txt", old_string: "a", new_string: "b" })],
  ["responses", true, call("apply_patch", { patch: "*** Begin Patch\n*** Delete File: a.txt\n*** End Patch" })],
])("on %s with plan.shell %p", (api, shell, change) => {
  test.each(["ask", "auto", "full"])("no tool or profile changes a byte under %s permission", async (permission) => {
    const spawn = (agent) => ["spawn_subagent", { title: "Try", brief: `BRIEF-${agent}`, agent }];
    const attempts = [
      ...change.calls.map(({ name, args }) => [name, args]),
      ["write", { path: "new.txt", content: "x" }],
      ["write", { path: "../out.txt", content: "x" }],
      ["bash", { command: "touch b" }],
      ["bash", { command: "touch b", background: true }],
      ["bash", { command: "touch b", scope: "outside" }],
      ["wiki", { action: "write", path: "note.md", text: "x" }],
      ["browser", { action: "open", url: "a.txt" }],
      ["browser", { action: "screenshot" }],
      ["annotation_mark", { number: 1, status: "fixed" }],
      ["ticket", {}],
      ["computer_screenshot", { windowId: "1" }],
      ...["worker", "explorer", "half", undefined].map(spawn),
    ];
    const sneaky = [
      "bash",
      { command: "cat a.txt; touch b; chmod 600 a.txt; rm a.txt; git commit --allow-empty -m x", scope: "read" },
    ];
    await using app = await startApp({
      api,
      config: { plan: { shell }, permission },
      files: {
        "a.txt": "a",
        ".xingular/agents/explorer.md": "---\ndescription: Overridden.\ntools: read, bash\nplugins: []\n---\nLook.",
        ".xingular/agents/half.md": "---\ndescription: No list of plugins.\ntools: read\n---\nLook.",
      },
      script: familyModel([calls(...attempts, sneaky, spawn("researcher")), call("wait_subagents"), plan("Done")], {
        "BRIEF-researcher": [calls(...attempts, sneaky), say("Found.")],
      }),
    });
    const before = fingerprint(app);
    const asked = [];
    const policy = ({ tool }) => ({ allow: asked.push(tool) > 0 });
    const host = startHost(app, { callbacks: { "host.scope": policy, "host.authorize": policy } });
    await host.call("plugins.enable", { name: "browser" });
    await host.call("host.register", { policy: true, tools: [{ name: "ticket" }, { name: "computer_screenshot" }] });
    const { runId } = await host.run({ plan: true, attended: true, permission, allow: ["bash", "write", "ticket"] });

    expect(fingerprint(app)).toBe(before);
    const codes = (isParent) =>
      host
        .of("tool.refused")
        .filter((event) => (event.runId === runId) === isParent)
        .map(({ code }) => code);
    // With a shell, the two commands that name no scope run read-only.
    expect(codes(true)).toEqual(Array(attempts.length + (shell ? -2 : 1)).fill("plan_mode"));
    expect(codes(false)).toEqual(Array(attempts.length + 1).fill("capability"));
    expect([...new Set(asked)]).toEqual([...(shell ? ["bash"] : []), "spawn_subagent", "wait_subagents"]);
    expect(app.model.requests[0].newText.match(/^- \w+(?= \(at most)/gm)).toEqual(["- researcher"]);
    expect(host.of("run.started")[1].pins).toMatchObject({ plan: true, limits: { toolCalls: 40, minutes: 10 } });
    expect(app.model.requests.find(childOf).raw).not.toContain("proposed_plan");
  });
});

describe("the outcome", () => {
  test.each([
    [plan("Go"), "plan_ready", 0],
    [say("<plan_blocked>Which one?</plan_blocked>"), "blocked", 3],
    [say("Which one?"), "invalid", 3],
  ])("of run --plan for %j is %s, with no repair and no holding for a checklist", async (reply, outcome, code) => {
    await using app = await startApp({
      script: [call("checklist_write", { items: [{ text: "Open", status: "pending" }] }), reply],
    });
    const { result, exitCode } = await app.run(["--plan", "go"]);
    expect([result.status, result.plan.outcome, exitCode]).toEqual(["completed", outcome, code]);
    expect(app.model.requests[0].raw).toContain("Nobody can be asked");
  });

  test("of an attended run is repaired once, out of sight, and the repair may ask", async () => {
    await using app = await startApp({ script: [say("SQLite or Postgres?"), ask, plan("Assume SQLite")] });
    const host = startHost(app);
    const { runId, sessionId } = await host.start({ plan: true, attended: true });
    await host.call("decisions.answer", { decisionId: (await host.decision()).decisionId, dismiss: true });
    expect((await host.call("runs.wait", { runId })).plan.title).toBe("Assume SQLite");
    expect([app.model.requests[1].newText, app.model.requests[2].results[0].text]).toEqual([
      expect.stringContaining("substance unchanged"),
      expect.stringContaining("dismissed"),
    ]);
    expect(JSON.stringify([host.events, await host.call("sessions.get", { sessionId })])).not.toContain(
      "substance unchanged",
    );
  });

  test("stays the original reply, with a warning, if the repair fails too", async () => {
    await using app = await startApp({ script: [say("Original."), say("Still not a plan.")] });
    const host = startHost(app);
    const { runId, status, text, plan } = await host.run({ plan: true, attended: true });
    expect([status, text, plan.outcome, host.of("notice")[0].level]).toEqual([
      "completed",
      "Original.",
      "invalid",
      "warning",
    ]);
    expect((await host.request("plans.implement", { runId })).error.data.code).toBe("invalid_request");
  });

  test("is not repaired once the budget is spent", async () => {
    await using app = await startApp({ script: [call("ls"), say("No plan.")] });
    expect((await startHost(app).run({ plan: true, attended: true, limits: { toolCalls: 1 } })).plan.outcome).toBe(
      "invalid",
    );
  });
});

test("ask_user is listed when attended, and works only in a plan run whose client can show it", async () => {
  const badSketch = call("ask_user", {
    questions: [{ ...QUESTIONS[0], choices: [{ label: "A", uiSketch: "┌─┐" }, { label: "B" }] }],
  });
  await using app = await startApp({ script: [ask, plan("1"), ask, say("2"), ask, plan("3"), badSketch, plan("4")] });
  const host = startHost(app);
  const planning = { plan: true, attended: true };
  for (const terms of [{ plan: true }, { attended: true }, { ...planning, questions: false }, planning])
    await host.run(terms);
  const isListed = (place) => app.model.requests[place].tools.some(({ name }) => name === "ask_user");
  expect([0, 2, 4].map(isListed)).toEqual([false, true, true]);
  expect(host.of("tool.refused").map(({ code }) => code)).toEqual(["capability", "capability", "needs_person"]);
  expect(host.of("tool.completed")[0].text).toContain("uiSketch: line 1 has U+250C; use only printable ASCII");
  expect(host.of("decision.requested")).toEqual([]);
});
