import { expect, test } from "bun:test";
import { join } from "node:path";
import { startApp } from "../app.ts";
import { familyModel } from "../family-model.ts";
import { call, calls, say } from "../model-server/script.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, untilCard, untilSettled } from "../terminal.ts";

const touch = (name, more = {}) => call("bash", { command: `touch ${name}`, ...more });
const worker = (name) => ["spawn_subagent", { title: name, brief: `BRIEF-${name}`, agent: "worker" }];
const ENDS = [call("wait_subagents"), ...Array(3).fill(say("Ended."))];

test.concurrent("a yes to sandboxed work holds at once, in the project's attended runs, and for nothing more", async () => {
  const children = { "BRIEF-A": [touch("A"), touch("A2"), say("A.")], "BRIEF-B": [touch("B"), say("B.")] };
  await using app = await startApp({ script: familyModel([calls(worker("A"), worker("B")), ...ENDS], children) });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const { decisionId, sandboxed } = await host.decision(1);
  expect(sandboxed).toBe(true);
  await host.call("decisions.answer", { decisionId, allow: true, remember: "sandboxed" });
  await host.call("runs.wait", { runId });
  expect(app.sh("git status --porcelain --ignored")).toBe("?? A\n?? A2\n?? B\n");
  expect(host.of("decision.resolved").map(({ outcome }) => outcome)).toEqual(["allowed", "allowed"]);

  app.model.play([touch("unattended"), say("No.")]);
  await host.run({});
  expect(host.of("tool.refused").map(({ code }) => code)).toEqual(["needs_person"]);

  app.sh("git worktree add -q ../linked && git init -q ../other");
  const beyond = [touch("x", { scope: "outside" }), touch("x", { grants: ["git-config"] })];
  app.model.play([call("write", { path: "w", content: "w" }), ...beyond, say("Done.")]);
  const linked = await host.start({ attended: true, cwd: join(app.scratch, "linked") });
  for (const at of [2, 3]) {
    const { decisionId, sandboxed } = await host.decision(at);
    expect(sandboxed).toBeUndefined();
    const answer = host.call("decisions.answer", { decisionId, allow: true, remember: "sandboxed" });
    await expect(answer).rejects.toThrow("more than sandboxed work");
    await host.call("decisions.answer", { decisionId, allow: false });
  }
  await host.call("runs.wait", { runId: linked.runId });
  expect(app.sh("ls ../linked")).toBe("w\n");

  app.model.play([touch("elsewhere")]);
  await host.start({ attended: true, cwd: join(app.scratch, "other") });
  expect((await host.decision(4)).action.command).toBe("touch elsewhere");
});

test.concurrent("a live run's permission reaches its subagents in both directions, but not a hook's question", async () => {
  const child = [touch("one"), touch("two", { scope: "outside" }), touch("three"), say("A.")];
  await using app = await startApp({ script: familyModel([calls(worker("A")), ...ENDS], { "BRIEF-A": child }) });
  const host = startHost(app);
  const { runId, sessionId } = await host.start({ attended: true });
  const switchTo = (permission) => host.call("approvals.setPermission", { sessionId, permission });
  await host.decision();
  expect(await switchTo("auto")).toEqual({ runId });
  const { decisionId } = await host.decision(1);
  expect((await host.call("runs.find", { runId })).mode).toBe("auto");
  await expect(switchTo("full")).rejects.toThrow("permission");
  await switchTo("ask");
  await host.call("decisions.answer", { decisionId, allow: false });
  expect((await host.decision(2)).action.command).toBe("touch three");
  expect(app.sh("ls")).toBe("one\n");
  await host.call("runs.interrupt", { runId });

  const ask = JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "ask" } });
  const hooks = { PreToolUse: [{ hooks: [{ type: "command", command: `echo '${ask}'` }] }] };
  app.write({ [join(app.xagentHome, "hooks.json")]: JSON.stringify({ hooks }) });
  app.model.play([touch("guarded"), say("Done.")]);
  const guarded = await host.start({ attended: true, sessionId });
  const asked = await host.decision(3);
  expect(asked.sandboxed).toBeUndefined();
  await switchTo("auto");
  await host.call("decisions.answer", { decisionId: asked.decisionId, allow: false });
  await host.call("runs.wait", { runId: guarded.runId });
  expect(app.sh("ls")).toBe("one\n");
});

test.concurrent("the way back holds in the next slice, also from Full Permission", async () => {
  const switched = Promise.withResolvers();
  const script = [call("ls"), call("ls"), say("Handoff."), touch("late")];
  await using app = await startApp({ script: () => switched.promise.then(() => script.shift()) });
  const host = startHost(app);
  const { sessionId } = await host.start({ attended: true, permission: "full", limits: { toolCalls: 1, slices: 2 } });
  await host.call("approvals.setPermission", { sessionId, permission: "ask" });
  switched.resolve();
  expect((await host.decision()).action.command).toBe("touch late");
  expect(host.of("run.started").map(({ pins }) => pins.permission)).toEqual(["full", "ask"]);
});

test.concurrent("Shift+Tab allows the waiting call only if it stops at auto, which outlives /new", async () => {
  await using app = await startApp({
    script: [touch("one"), touch("two"), say("Both."), touch("three"), say("Third.")],
  });
  await using terminal = await openTerminal(app);
  terminal.send("go");
  await untilCard(terminal, "It runs in the sandbox.");
  expect(await terminal.until("Allow once")).not.toContain("timeout");
  terminal.press("shift+tab", "shift+tab");
  await terminal.until("ask, next plan");
  await untilCard(terminal, "$ touch one");
  expect(app.sh("ls")).toBe("");
  terminal.press("shift+tab", "shift+tab");
  await untilSettled(terminal, "Both.");
  terminal.send("/new");
  await terminal.untilGone("Both.");
  terminal.send("more");
  await untilSettled(terminal, "Third.");
  expect(app.sh("ls")).toBe("one\nthree\ntwo\n");
});

test.concurrent("a digit chooses, but a message or a paste does not, and the project's yes is shown and revoked", async () => {
  const typed = Promise.withResolvers();
  const write = call("write", { path: "a.py", content: "return x\n" });
  const script = [write, touch("b"), say("Wrote."), touch("c"), say("Left it.")];
  await using app = await startApp({ script: () => typed.promise.then(() => script.shift()) });
  await using terminal = await openTerminal(app);
  terminal.send("go");
  await terminal.until("Working");
  terminal.type("2");
  await terminal.until(/^› 2$/m);
  typed.resolve();
  await terminal.until("tab moves the keys here");
  terminal.press("backspace");
  await untilCard(terminal, "Make this change?");
  terminal.type("\rpasted");
  await terminal.until(/^ {2}pasted$/m);
  terminal.press("ctrl+c");
  await untilCard(terminal, "Make this change?");
  terminal.type("2 more");
  await terminal.until(/^› 2 more$/m);
  terminal.press("ctrl+c");
  expect(await untilCard(terminal, "› 1 Allow once")).toMatch(/2 Allow sandboxed.*\n( {4}Allow all.*\n){2} {2}3 Deny/);
  expect(app.sh("ls")).toBe("");
  expect([terminal.cell("return x").isFgDefault(), terminal.cell(" x").isFgDefault()].map(Boolean)).toEqual([
    false,
    true,
  ]);

  terminal.type("2");
  await untilSettled(terminal, "Wrote.");
  await terminal.until("ask · ");
  await terminal.until("sandboxed work allowed");
  terminal.send("/permissions");
  await terminal.until("✓ sandboxed work in this project");
  terminal.press("down", "ctrl+x");
  await terminal.until("No approval is remembered.");
  terminal.press("escape");
  terminal.send("again");
  expect(await untilCard(terminal, "$ touch c")).not.toContain("sandboxed work allowed");
  terminal.send("3");
  await terminal.until("Left it.");
  expect(app.sh("ls")).toBe("a.py\nb\n");
});

test.concurrent.each([
  [{}, "Start\n"],
  [{ XAGENT_SANDBOX: "reduced", XAGENT_SUPERVISOR: "off" }, "Start\n"],
  [{ XAGENT_SANDBOX: "none" }, "plan mode runs no commands here"],
])("with %j, a plan run's command can at most read", async (env, result) => {
  const command = "git log --format=%s; touch b; chmod 600 a; rm a";
  await using app = await startApp({
    env,
    files: { a: "a" },
    script: [call("bash", { command }), say("<plan_blocked>No.</plan_blocked>")],
  });
  const before = app.sh("ls -l");
  await app.run(["--plan", "--auto", "look"]);
  expect(app.model.requests[1].results[0].text).toContain(result);
  expect(app.sh("ls -l")).toBe(before);
});
