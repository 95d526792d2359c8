import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { isWatched } from "../../runtime/watchers.ts";
import { startApp } from "../app.ts";
import { checkNoProcessLeft } from "../campaigns/campaign.ts";
import { askToPair } from "../device.ts";
import { call, say } from "../model-server/script.ts";
import { eventually, XAGENT } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, spawnTerminal, untilCard, untilSettled } from "../terminal.ts";

const WRITE = call("write", { path: "a.txt", content: "written" });
/** It ends when the test writes the file `go`. */
const BLOCKED = call("bash", { command: "touch started; until [ -e go ]; do sleep 0.02; done; echo through" });

const runsOf = async (app) => JSON.parse((await app.cli(["runs", "--json"])).stdout).runs;
const untilFile = (app, name) => eventually(() => existsSync(join(app.repo, name)));

test.concurrent("run --detach returns while the run works, and its process exits afterwards", async () => {
  await using app = await startApp({ script: [BLOCKED, say("Done.")] });
  const { stdout, stderr, exitCode } = await app.cli(["run", "--detach", "--auto", "--worktree=w", "go"], {
    stdin: "piped words",
  });
  const [{ runId, status, workingDirectory }] = await runsOf(app);
  expect([stdout, exitCode, status]).toEqual([`${runId}\n`, 0, "running"]);
  expect(stderr).toMatch(new RegExp(`worktree[^]*xagent attach ${runId}`, "i"));
  app.write({ [join(workingDirectory, "go")]: "" });
  await checkNoProcessLeft(app);
  expect(await runsOf(app)).toMatchObject([{ terminalCode: "finished", text: "Done." }]);
  expect(app.model.requests[0].newText).toContain("piped words");
});

test.concurrent.each([
  [["--detach", "--session", "ses_none"], "There is no session ses_none"],
  [["--detach", "--model", "nobody/x"], "nobody"],
  [["--attended"], "--attended needs --detach"],
])("run %p is refused, and leaves nothing", async (args, message) => {
  await using app = await startApp();
  const { exitCode, stderr, result } = await app.run([...args, "go"]);
  expect([exitCode, stderr, result.terminalCode]).toEqual([2, expect.stringContaining(message), "invalid_request"]);
  await checkNoProcessLeft(app);
});

test.concurrent("a detached run is refused what it must ask for, unless it is attended", async () => {
  await using app = await startApp({ script: [WRITE, say("Refused."), WRITE, say("Allowed.")] });
  const first = JSON.parse((await app.cli(["run", "--detach", "--json", "go"])).stdout);
  expect(first).toEqual({ runId: expect.any(String), sessionId: expect.any(String) });
  expect((await app.cli(["rpc", "runs", "wait", JSON.stringify({ runId: first.runId })])).exitCode).toBe(3);

  const runId = (await app.cli(["run", "--detach", "--attended", "write the file"])).stdout.trim();
  await using terminal = await openTerminal(app, { args: ["attach", runId] });
  expect(await untilCard(terminal, "a.txt")).toContain("write the file");
  terminal.press("enter");
  await terminal.until("Allowed.");
  expect(app.read("a.txt")).toBe("written");
});

test.concurrent("a host with a policy cannot start a run that would escape it", async () => {
  await using app = await startApp();
  const host = startHost(app);
  await host.call("host.register", { policy: true });
  expect((await host.request("sessions.detach", { prompt: "go", cwd: app.repo })).error.message).toContain("policy");
});

test.concurrent("attach says so when there is nothing to open", async () => {
  await using app = await startApp();
  for (const [args, message] of [
    [[], "There is no run to attach to"],
    [["run_none"], "run_none"],
  ]) {
    await using terminal = spawnTerminal(app, { args: ["attach", ...args] });
    await terminal.until(message);
    expect(await terminal.child.exited).toBe(2);
  }
  app.sh("git init -q ../other");
  app.model.play([say("Done.")]);
  await app.run(["--cwd", "../other", "go"]);
  await using terminal = spawnTerminal(app, { args: ["attach"] });
  await terminal.until("none has run in this project");
});

test.concurrent("attach opens the project's last run, even one that ended in a worktree", async () => {
  await using app = await startApp({ files: { a: "" }, script: [say("In the checkout."), say("In the worktree.")] });
  await app.run(["go"]);
  await app.run(["--worktree=fix", "go"]);
  expect((await app.cli(["runs", "diff"])).stderr).toContain("no run to show. A run in a worktree");
  await using terminal = spawnTerminal(app, { args: ["attach"] });
  await terminal.until("In the worktree.");
});

test.concurrent.each([
  ["ends a plain run", "", "aborted"],
  ["does not end one that ignores SIGHUP", "trap '' HUP;", "finished"],
])("closing the terminal %s", async (_, trap, terminalCode) => {
  await using app = await startApp({ script: [BLOCKED, call("ls"), say("Done.")] });
  await using terminal = spawnTerminal(app, { command: ["sh", "-c", `${trap} exec "$0" run --auto go`, XAGENT] });
  await untilFile(app, "started");
  terminal.pty.close();
  if (trap) app.write({ go: "" });
  await terminal.child.exited;
  expect(await runsOf(app)).toMatchObject([{ terminalCode }]);
});

test.concurrent("the machine is kept awake while a run works, but not while it waits or after it is killed", async () => {
  const held = Promise.withResolvers();
  await using app = await startApp({ script: ({ results }) => (results.length > 0 ? { hang: true } : held.promise) });
  const log = join(app.scratch, "inhibit.log");
  app.write({
    [log]: "",
    "../bin/systemd-inhibit": `#!/bin/sh\necho "hold $1" >> ${log}; shift 3; "$@"; echo release >> ${log}`,
  });
  app.sh("chmod +x ../bin/systemd-inhibit");
  const host = startHost(app, { env: { PATH: `${app.scratch}/bin:${app.env.PATH}` } });
  const untilLog = (text) => eventually(() => app.read(log) === text);
  await host.start({ attended: true });
  await untilLog("hold --what=idle\n");
  held.resolve(WRITE);
  await untilLog("hold --what=idle\nrelease\n");
  await host.call("decisions.answer", { decisionId: (await host.decision()).decisionId, allow: true });
  await untilLog("hold --what=idle\nrelease\nhold --what=idle\n");
  host.child.kill("SIGKILL");
  await untilLog("hold --what=idle\nrelease\n".repeat(2));
});

test.concurrent("a run and its job outlive a closed terminal, and another terminal answers it", async () => {
  const job = call("bash", {
    command: "until [ -e go ]; do sleep 0.02; done; touch from-job; sleep 100",
    background: true,
  });
  const outside = call("bash", { command: "touch approved", scope: "outside" });
  await using app = await startApp({ script: [job, BLOCKED, outside, say("All done.")] });
  await using first = spawnTerminal(app, { command: ["bash", "--norc", "-i"] });
  first.send(`${XAGENT} --auto 'do the long task'`);
  await untilFile(app, "started");
  first.pty.close();
  await first.child.exited;
  app.write({ go: "" });
  await untilFile(app, "from-job");

  await using second = await openTerminal(app, { args: ["attach"], size: [100, 40] });
  expect(await untilCard(second, "touch approved")).toContain("do the long task");
  second.press("ctrl+c");
  await second.until("To come back: xagent attach run_");
  expect(await second.child.exited).toBe(0);

  await using third = await openTerminal(app, { args: ["attach"] });
  await untilCard(third, "touch approved");
  third.press("enter");
  await untilSettled(third, "All done.");
  third.send("/quit");
  await checkNoProcessLeft(app);
  expect([app.read("approved"), await runsOf(app)]).toMatchObject(["", [{ terminalCode: "finished" }]]);
});

test.concurrent("quitting asks about a run that /new left, and keeping it gives the shell back", async () => {
  await using app = await startApp({ script: [BLOCKED, say("Done.")] });
  const command = ["sh", "-c", '"$0" --auto "the first task"; echo "shell again $?"; read _', XAGENT];
  await using terminal = await openTerminal(app, { command });
  await untilFile(app, "started");
  terminal.send("/new");
  await terminal.until("The run in the session that you left goes on");
  terminal.send("/quit");
  expect(await terminal.until("Keep it running")).toContain("the first task");
  terminal.press("escape");
  await terminal.untilGone("Keep it running");
  terminal.press("ctrl+d");
  await terminal.until("Keep it running");
  terminal.press("enter");
  const screen = await terminal.until("shell again 0");
  const [{ runId, status }] = await runsOf(app);
  expect([screen, status]).toEqual([expect.stringContaining(`To come back: xagent attach ${runId}`), "running"]);

  expect(app.sh(`ls -l /proc/${app.owners()[0]}/fd`)).not.toContain("/dev/pts/");

  terminal.pty.close();
  app.write({ go: "" });
  await checkNoProcessLeft(app);
  expect(await runsOf(app)).toMatchObject([{ terminalCode: "finished" }]);
});

test.concurrent.each([
  [
    "choosing Stop",
    async (terminal) => {
      terminal.send("/quit");
      await terminal.until("Stop it");
      terminal.press("down", "enter");
    },
  ],
  ["Ctrl+C twice", (terminal) => terminal.press("ctrl+c", "ctrl+c")],
  ["SIGTERM", (terminal) => terminal.child.kill("SIGTERM")],
])("%s stops the terminal's run", async (_, leave) => {
  await using app = await startApp({ script: [{ hang: true }] });
  await using terminal = await openTerminal(app, { args: ["go"] });
  await terminal.until("esc interrupts");
  await leave(terminal);
  await terminal.until("To resume");
  await checkNoProcessLeft(app);
  expect(await runsOf(app)).toMatchObject([{ terminalCode: "aborted" }]);
});

test.concurrent("Esc in an attached terminal stops the run", async () => {
  await using app = await startApp({ script: [{ hang: true }] });
  const { sessionId } = JSON.parse((await app.cli(["run", "--detach", "--json", "go"])).stdout);
  await using terminal = await openTerminal(app, { args: ["attach", sessionId] });
  await terminal.until("esc interrupts");
  terminal.press("escape");
  await terminal.until("Continue");
  expect(await runsOf(app)).toMatchObject([{ terminalCode: "aborted" }]);
});

async function pairPhone(terminal) {
  terminal.send("/rc");
  const link = /http:\S+#[\w-]{43}/;
  const phone = await askToPair(link.exec(await terminal.until(link))[0]);
  await Promise.all([phone.call("device.status"), terminal.until(phone.code)]);
  await eventually(async () => {
    if ((await phone.call("device.status")).result.paired) return true;
    // It takes Enter only after a moment with no keys.
    await Bun.sleep(600);
    terminal.press("enter");
    await Bun.sleep(200);
  });
  return phone;
}

test.concurrent("a paired phone goes on after the terminal has closed, and the process ends when it leaves", async () => {
  await using app = await startApp({
    config: { remote: { bind: "127.0.0.1" } },
    script: [WRITE, say("One."), say("Two.")],
  });
  await using terminal = await openTerminal(app, { args: ["go"], size: [120, 50] });
  await untilCard(terminal, "a.txt");
  const phone = await pairPhone(terminal);
  terminal.pty.close();
  await terminal.child.exited;

  const untilEvent = (test) =>
    eventually(async () => (await phone.call("sessions.events", { wait: false, limit: 100 })).result.events.find(test));
  const { decision } = await untilEvent(({ type }) => type === "decision.requested");
  await phone.call("decisions.answer", { decisionId: decision.decisionId, allow: true });
  await untilEvent(({ type }) => type === "run.settled");
  await phone.call("sessions.send", { prompt: "and again" });
  await untilEvent(({ text }) => text === "Two.");
  await checkNoProcessLeft(app);
  expect(app.read("a.txt")).toBe("written");
});

test.concurrent.each([
  ["suspended", "ctrl+z", "Stopped"],
  ["in the editor", "ctrl+g", "editing"],
])("a run outlives a terminal that is closed while %s", async (_, key, shown) => {
  await using app = await startApp({ script: [BLOCKED, say("Done.")] });
  const env = { EDITOR: "echo editing; exec cat - " };
  await using terminal = spawnTerminal(app, { command: ["bash", "--norc", "-i"], env });
  terminal.send(`${XAGENT} --auto go`);
  await untilFile(app, "started");
  terminal.press(key);
  await terminal.until(shown);
  terminal.pty.close();
  await terminal.child.exited;
  app.write({ go: "" });
  await checkNoProcessLeft(app);
  expect(await runsOf(app)).toMatchObject([{ terminalCode: "finished" }]);
});

test.concurrent("a session is watched while a client has it open, and not after that one has closed or died", async () => {
  await using app = await startApp({ script: [{ hang: true }] });
  const detached = { isDetached: true, home: { stateDir: join(app.xagentHome, "state") } };
  await using terminal = await openTerminal(app, { args: ["go"] });
  await terminal.until("esc interrupts");
  const [{ sessionId }] = await runsOf(app);
  expect(isWatched(detached, sessionId)).toBe(true);
  terminal.pty.close();
  await eventually(() => !isWatched(detached, sessionId));

  const host = startHost(app);
  expect((await host.call("sessions.watch", { sessionId })).liveRunId).not.toBeNull();
  expect(isWatched(detached, sessionId)).toBe(true);
  host.child.kill("SIGKILL");
  await host.ended;
  expect(isWatched(detached, sessionId)).toBe(false);
});

test.concurrent("a message that a phone queued runs, although the terminal and the phone have both gone", async () => {
  await using app = await startApp({
    config: { remote: { bind: "127.0.0.1" } },
    script: ({ messages }) =>
      messages.some(({ text }) => text?.includes("plan it")) ? say("A plan.") : { hang: true },
  });
  const { runId } = JSON.parse((await app.cli(["run", "--detach", "--json", "go"])).stdout);
  await using terminal = await openTerminal(app, { args: ["attach", runId], size: [120, 50] });
  const phone = await pairPhone(terminal);
  const { error } = await phone.call("sessions.send", { prompt: "plan it", plan: true }, "1", true);
  expect(error.code).toBe("still_waiting");
  terminal.pty.close();
  // Longer than a phone counts as connected after its last call.
  await Bun.sleep(3_500);
  await app.cli(["rpc", "runs", "interrupt", JSON.stringify({ runId })]);
  await checkNoProcessLeft(app);
  expect((await runsOf(app)).map(({ goal }) => goal)).toEqual(["plan it", "go"]);
});

test.concurrent("a suspended terminal leaves the screen to the shell after bg and kill, and takes it at fg", async () => {
  await using app = await startApp({
    script: [BLOCKED, call("write", { path: "b.txt", content: "" }), { hang: true }],
  });
  await using terminal = spawnTerminal(app, { command: ["bash", "--norc", "-i"] });
  terminal.send(`${XAGENT} --auto go`);
  await untilFile(app, "started");
  terminal.press("ctrl+z");
  await terminal.until("Stopped");
  terminal.send("bg; touch go");
  await untilFile(app, "b.txt");
  expect(terminal.xterm.buffer.active.type).toBe("normal");
  terminal.send("clear; fg");
  await terminal.until("esc interrupts");
  terminal.press("ctrl+z");
  await terminal.until("Stopped");
  terminal.send("kill %1");
  await terminal.until("To resume");
  await checkNoProcessLeft(app, terminal.child.pid);
  expect([terminal.xterm.buffer.active.type, await runsOf(app)]).toMatchObject([
    "normal",
    [{ terminalCode: "aborted" }],
  ]);
});

test.concurrent("--attended does not give a detached run Full Permission from a setting", async () => {
  const outside = call("bash", { command: "touch out", scope: "outside" });
  await using app = await startApp({ config: { permission: "full" }, script: [outside, say("Done.")] });
  const { stderr } = await app.cli(["run", "--detach", "--attended", "go"]);
  expect(stderr).toContain("--full-permission");
  await eventually(async () => (await runsOf(app))[0].status === "waiting_for_approval");
  expect(existsSync(join(app.repo, "out"))).toBe(false);
});

test.concurrent("attach shows a run's warnings once, while it works and after its end", async () => {
  await using app = await startApp({ script: [call("bash", { command: "touch ~/outside" }), BLOCKED, say("Done.")] });
  const flags = ["--detach", "--json", "--auto", "--protect", "tets", "--until", "true"];
  const { runId, sessionId } = JSON.parse((await app.cli(["run", ...flags, "the request"])).stdout);
  await untilFile(app, "started");
  for (const id of [runId, sessionId]) {
    await using terminal = await openTerminal(app, { args: ["attach", id], size: [160, 40] });
    const shown = (await terminal.until("To allow it")).match(/Nothing matches "tets"|already passes|To allow it/g);
    expect(shown).toEqual(['Nothing matches "tets"', "already passes", "To allow it"]);
    app.write({ go: "" });
    await app.cli(["rpc", "runs", "wait", JSON.stringify({ runId })]);
  }
});

test.concurrent("attach by a run's first id shows the warnings of its later slices", async () => {
  const script = [WRITE, WRITE, say("Handoff."), call("bash", { command: "touch ~/outside" }), say("Done.")];
  await using app = await startApp({ script });
  const { events } = await app.run(["--auto", "--slices", "3", "--max-tool-calls", "1", "go"]);
  const { runId } = events.find(({ type }) => type === "run.started");
  expect(events.find(({ code }) => code === "sandbox_refused").runId).not.toBe(runId);
  await using terminal = await openTerminal(app, { args: ["attach", runId], size: [160, 40] });
  await terminal.until("Earlier: The sandbox refused to write");
});
