import { Database } from "bun:sqlite";
import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { spawnTerminal } from "../terminal.ts";

const ps = async (app) => JSON.parse((await app.cli(["ps", "--json"])).stdout).runs;
const TASKS = [
  { text: "Read it", status: "done" },
  { text: "Mend it", status: "in_progress" },
];
const QUESTIONS = [{ label: "Store", question: "Which \x1b[2Jstore?", choices: [{ label: "A" }, { label: "B" }] }];

/** Plays the list whose name is in the session's first message. */
const byRequest = (parts) => (request) =>
  Object.entries(parts)
    .find(([name]) => request.messages[0].text.includes(name))[1]
    .shift();

test.concurrent("lists every project's runs: those that wait, then those at work, then the ended", async () => {
  await using app = await startApp({
    script: byRequest({
      Asking: [call("ask_user", { questions: QUESTIONS })],
      Busy: [call("checklist_write", { items: TASKS }), call("bash", { command: "sleep 600" })],
      Finished: [say("First."), say("All \x1b]0;owned\x07mended.")],
    }),
  });
  expect((await app.cli(["ps"])).stdout).toStartWith("No run is waiting");
  app.sh("git init -q -b trunk ../other");
  const host = startHost(app);
  const { path } = await host.call("worktrees.create", { cwd: app.repo, name: "fix" });
  const asking = await host.start({ prompt: "Asking", attended: true, plan: true, cwd: join(app.scratch, "other") });
  const busy = await host.start({ prompt: "Busy", permission: "auto", cwd: path });
  const { sessionId } = await host.run({ prompt: "Finished" });
  const ended = await host.run({ prompt: "Again", sessionId });
  await host.call("runs.wait", { runId: (await host.call("sessions.shell", { sessionId, command: "true" })).runId });
  await host.decision();
  await host.until("tool.started", ({ args }) => args.command === "sleep 600");

  expect(await ps(app)).toMatchObject([
    { ...asking, state: "waiting", status: "waiting_for_answer", project: join(app.scratch, "other"), branch: "trunk" },
    { ...busy, state: "working", project: app.repo, branch: "xagent/fix", checklist: TASKS, decisions: [] },
    { runId: ended.runId, state: "ended", name: "Finished", branch: "main", activity: null },
  ]);
  expect((await app.cli(["ps"])).stdout.trimEnd().split("\n")).toEqual([
    expect.stringMatching(/^run_\w+ +waiting +Asking +other \(trunk\) +\d+s +\$0\.\d+ +Which store\?$/),
    expect.stringMatching(/^run_\w+ +working +Busy +repo \(xagent\/fix\) +1\/2 +\d+s +\$0\.\d+ +\w+ sleep 600$/),
    expect.stringMatching(/^run_\w+ +ended +Finished +repo \(main\) +\d+s +\$0\.\d+ +Done: All mended\.$/),
  ]);

  await using terminal = spawnTerminal(app, { args: ["ps"], size: [60, 24] });
  expect(await terminal.until(/mended.*\n.*run_/)).toMatch(
    /^Waiting for you\n {2}Asking\n {4}Which store\?\n.*\n\nWorking\n {2}Busy\n.*sleep 600\n.* 1\/2 .*\n\nLately ended\n/,
  );
  await host.call("runs.interrupt", { runId: busy.runId });
});

test.concurrent("a chain of slices is one row, with the cost of all of them", async () => {
  const look = () => call("read", { path: "a" });
  await using app = await startApp({
    files: { a: "a" },
    script: [look(), look(), say("Handoff."), look(), look(), say("Handoff."), say("Done.")],
  });
  await app.run(["--max-tool-calls", "1", "--slices", "3", "go"]);
  const { runs } = JSON.parse((await app.cli(["runs", "list", "--json"])).stdout);
  const costUsd = expect.closeTo(
    runs.reduce((sum, { usage }) => sum + usage.costUsd, 0),
    8,
  );
  expect(await ps(app)).toMatchObject([{ runId: runs[0].runId, total: { slices: 3, costUsd } }]);
});

test.concurrent("a run says that its check is running, or how many of its attempts are", async () => {
  await using app = await startApp({ files: { a: "" }, script: () => call("bash", { command: "sleep 600" }) });
  const host = startHost(app);
  const checking = await host.start({ permission: "auto", until: "sleep 600" });
  await host.until("check.started");
  const trying = await host.start({ permission: "auto", until: "false", attempts: 2 });
  await host.until("notice", ({ text }) => text.startsWith("Attempt 1 of 2"));
  await host.until("notice", ({ text }) => text.startsWith("Attempt 2 of 2"));
  expect((await ps(app)).map(({ activity }) => activity).sort()).toEqual([
    "Check sleep 600",
    "Working on 2 of 2 attempts",
  ]);
  const listed = (await app.cli(["runs", "list"])).stdout;
  expect(listed.match(new RegExp(`running +repo +Part of ${trying.runId}: `, "g"))).toHaveLength(2);
  for (const { runId } of [checking, trying]) await host.call("runs.interrupt", { runId });
});

test.concurrent("a run that waits for its provider says when it will try again", async () => {
  await using app = await startApp({ script: [call("ls"), { status: 429, headers: { "retry-after": "290" } }] });
  const host = startHost(app);
  await host.start();
  const { retryAt } = await host.until("notice", (notice) => !!notice.retryAt);
  expect(await ps(app)).toMatchObject([{ state: "working", retryAt, activity: null }]);
  expect((await app.cli(["ps"])).stdout).toMatch(/Waiting for the provider, next try in \dm \d+s/);
});

test.concurrent("a subagent's approval makes its parent's row wait, until the process dies", async () => {
  await using app = await startApp({
    script: familyModel([call("spawn_subagent", { title: "Mend it", brief: "BRIEF-A" }), call("wait_subagents")], {
      "BRIEF-A": [call("write", { path: "a", content: "a" })],
    }),
  });
  const [host, watcher] = [startHost(app), startHost(app)];
  const waiting = watcher.call("ps.waiting", { known: [] });
  const { runId, sessionId } = await host.start({ attended: true });
  expect(await waiting).toEqual({ sessionIds: [sessionId] });
  await host.until("tool.started", ({ tool }) => tool === "wait_subagents");
  expect((await app.cli(["ps"])).stdout).toMatch(/waiting.*Mend it: Make this change\? write a\n/);
  const { revision, runs } = await watcher.call("ps.list", {});
  expect(runs).toMatchObject([{ runId, state: "waiting", status: "waiting_for_approval" }]);

  const changed = watcher.call("ps.list", { revision });
  await watcher.call("ps.waiting", {});
  host.child.kill("SIGKILL");
  expect((await changed).runs).toMatchObject([{ runId, state: "ended", terminalCode: "owner_gone", decisions: [] }]);
});

test.concurrent("ended runs go by their end, not their start, and old or damaged ones are left out", async () => {
  await using app = await startApp({ script: () => say("Done.") });
  const host = startHost(app);
  const ids = [];
  for (let count = 0; count < 4; count++) ids.push((await host.run()).runId);
  using db = new Database(join(app.xagentHome, "state/xagent.db"));
  db.run("PRAGMA busy_timeout = 15000");
  const endAt = (id, ms) => db.run("UPDATE runs SET ended_at = ? WHERE id = ?", [new Date(ms).toISOString(), id]);
  endAt(ids[0], Date.now() + 1);
  endAt(ids[1], Date.now() - 25 * 3_600_000);
  db.run("UPDATE runs SET checklist = '[' WHERE id = ?", [ids[2]]);
  const listed = async (ended) => (await host.call("ps.list", { ended })).runs.map(({ runId }) => runId);
  expect([await listed(10), await listed(1)]).toEqual([[ids[0], ids[3]], [ids[0]]]);
});
