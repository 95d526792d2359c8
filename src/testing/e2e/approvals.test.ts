import { expect, test } from "bun:test";
import { existsSync } from "node:fs";
import { startApp } from "../app.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const write = (path, content = "new\n") => call("write", { path, content });

/** Runs one turn attended, answers whatever is asked, and gives the decisions. */
async function answering(app, host, turn, params, answer = { allow: true }) {
  app.model.play([turn, say("Done.")]);
  const { runId, sessionId } = await host.start({ attended: true, ...params });
  const mine = (type) => host.of(type).filter((event) => event.runId === runId);
  for (let answered = 0; ; answered++) {
    const next = await eventually(() => mine("decision.requested")[answered] ?? mine("run.settled")[0]);
    if (!next.decision) return { sessionId, asked: mine("decision.requested").map(({ decision }) => decision) };
    await host.call("decisions.answer", { decisionId: next.decision.decisionId, ...answer });
  }
}

test("the exact call pauses with its whole diff, and a yes runs it in the same turn", async () => {
  const content = Array.from({ length: 5000 }, (_, i) => `line ${i}\n`).join("");
  await using app = await startApp({ files: { "a.txt": "old\n" }, script: [write("a.txt", content), say("Done.")] });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const decision = await host.decision();
  expect(decision).toMatchObject({ kind: "approval", tool: "write", rememberable: true });
  expect(decision.action.diff).toMatch(/-old\n\+line 0\n.*\+line 4999\n/s);
  expect([(await host.call("runs.find", { runId })).status, app.read("a.txt")]).toEqual([
    "waiting_for_approval",
    "old\n",
  ]);

  await host.call("runs.steer", { runId, text: "yes, I approve" });
  expect((await host.call("runs.find", { runId })).status).toBe("waiting_for_approval");
  await host.call("decisions.answer", { decisionId: decision.decisionId, allow: true });
  await host.call("runs.wait", { runId });
  expect([app.read("a.txt"), app.model.requests.length]).toEqual([content, 2]);
  expect(host.events.map(({ type }) => type).filter((type) => /tool|decision|status/.test(type))).toEqual([
    "tool.started",
    "decision.requested",
    "run.status",
    "decision.resolved",
    "run.status",
    "tool.completed",
  ]);
});

test("a no, with its note, is the call's result, and the run goes on", async () => {
  const command = `touch made # ${"long ".repeat(5000)}`;
  await using app = await startApp();
  const host = startHost(app);
  const { asked } = await answering(
    app,
    host,
    call("bash", { command }),
    {},
    { allow: false, note: "Use the Makefile." },
  );
  expect([asked[0].action.command, existsSync(`${app.repo}/made`)]).toEqual([command, false]);
  expect(app.model.requests[1].results[0].text).toMatch(/denied.*Use the Makefile.*Carry on/);
  expect([host.of("tool.refused")[0].code, host.of("run.settled")[0].terminalCode]).toEqual(["denied", "finished"]);
});

test("the note of a yes reaches the model once, as the person's words after the result", async () => {
  await using app = await startApp();
  const host = startHost(app);
  await answering(app, host, write("a.txt"), {}, { allow: true, note: "Add a test too." });
  const { raw, newText } = app.model.requests[1];
  expect([app.read("a.txt"), newText, raw.split("Add a test too.").length]).toEqual(["new\n", "Add a test too.", 2]);
});

test("of several processes answering at once, the first wins", async () => {
  await using app = await startApp({ script: [write("a"), say("Done.")] });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const { decisionId } = await host.decision();
  const allows = [true, false, true, false];
  const answers = await Promise.all(
    allows.map((allow) => app.cli(["rpc", "decisions", "answer", JSON.stringify({ decisionId, allow })])),
  );
  expect(answers.filter(({ stderr }) => stderr.includes("already_decided"))).toHaveLength(3);
  await host.call("runs.wait", { runId });
  expect(existsSync(`${app.repo}/a`)).toBe(allows[answers.findIndex(({ exitCode }) => exitCode === 0)]);
});

test.each(["an interrupt", "its owner's death"])("%s withdraws what is pending", async (cause) => {
  await using app = await startApp({ script: [write("a"), say("Again.")] });
  const [owner, other] = [startHost(app), startHost(app)];
  const { runId, sessionId } = await owner.start({ attended: true });
  const { decisionId } = await owner.decision();
  const { revision } = await other.call("decisions.wait", { sessionId });
  const changed = other.call("decisions.wait", { sessionId, revision });
  if (cause === "an interrupt") await other.call("runs.interrupt", { runId });
  else owner.child.kill("SIGKILL");
  expect((await changed).pending).toEqual([]);
  expect((await other.request("decisions.answer", { decisionId, allow: true })).error.data.code).toBe(
    "already_decided",
  );
  expect((await other.run({ sessionId })).text).toBe("Again.");
  expect([existsSync(`${app.repo}/a`), app.model.requests[1].results[0].text]).toEqual([
    false,
    expect.stringContaining("Not run"),
  ]);
});

test.each([
  ["the file changes", "echo theirs > dir/a.txt"],
  ["a link is swapped in", "mv dir ../moved && ln -s ../moved dir"],
])("a yes does not carry over when %s during the wait", async (_, change) => {
  await using app = await startApp({ files: { "dir/a.txt": "old\n" }, script: [write("dir/a.txt"), say("Done.")] });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true });
  const first = await host.decision();
  app.sh(change);
  await host.call("decisions.answer", { decisionId: first.decisionId, allow: true, remember: "session" });
  const second = await host.decision(1);
  expect(second.action).not.toEqual(first.action);
  await host.call("decisions.answer", { decisionId: second.decisionId, dismiss: true });
  await host.call("runs.wait", { runId });
  expect(app.read("dir/a.txt")).not.toBe("new\n");
});

test("a yes is remembered for its scope and subject, never for an unattended run, and until revoked", async () => {
  await using app = await startApp();
  const host = startHost(app);
  const count = async (...args) => (await answering(app, host, ...args)).asked.length;
  const { sessionId } = await answering(app, host, write("a"), {}, { allow: true, remember: "session" });
  expect([await count(write("b"), { sessionId }), await count(write("c"), {})]).toEqual([0, 1]);

  const make = call("bash", { command: "echo make" });
  await count(make, {}, { allow: true, remember: "workspace" });
  expect([await count(make, {}), await count(call("bash", { command: "echo make; ls" }), {})]).toEqual([0, 1]);
  expect(await count(make, { cwd: `${app.scratch}/tmp` })).toBe(1);
  expect(await count(call("bash", { command: "echo make", scope: "outside" }), {})).toBe(1);
  await count(make, { attended: false });
  expect(host.of("tool.refused").map(({ code }) => code)).toEqual(["needs_person"]);

  const { approvals } = await host.call("approvals.list", { sessionId });
  expect(approvals.map(({ scope, subject }) => [scope, subject])).toEqual([
    ["session", "edits"],
    ["workspace", "command:echo make"],
  ]);
  await host.call("approvals.revoke", { approvalId: approvals[1].approvalId });
  expect(await count(make, {})).toBe(1);
});

test("an outside call asks every time, and cannot be remembered", async () => {
  await using app = await startApp({
    script: [calls(["write", { path: "../a", content: "" }], ["write", { path: "../b", content: "" }]), say("Done.")],
  });
  const host = startHost(app);
  const { runId } = await host.start({ attended: true, permission: "auto", allow: ["write"] });
  const { decisionId, rememberable, action } = await host.decision();
  expect([rememberable, action.effect]).toEqual([false, "outside"]);
  expect(
    (await host.request("decisions.answer", { decisionId, allow: true, remember: "workspace" })).error.data.code,
  ).toBe("invalid_params");
  await host.call("decisions.answer", { decisionId, allow: true });
  await host.call("decisions.answer", { decisionId: (await host.decision(1)).decisionId, allow: false });
  await host.call("runs.wait", { runId });
  expect(["a", "b"].map((name) => existsSync(`${app.scratch}/${name}`))).toEqual([true, false]);
});

test("decisions.wait returns on the next change, at once for an old revision, and at shutdown", async () => {
  await using app = await startApp({ script: [write("a")] });
  const [owner, other] = [startHost(app), startHost(app)];
  const { sessionId } = await owner.call("sessions.create", { cwd: app.repo });
  const empty = await other.call("decisions.wait", { sessionId });
  const waiting = other.call("decisions.wait", { sessionId, revision: empty.revision });
  await owner.start({ sessionId, attended: true });
  const asked = await waiting;
  expect([empty.pending, asked.pending]).toEqual([[], [await owner.decision()]]);
  expect(await other.call("decisions.wait", { sessionId, revision: empty.revision })).toEqual(asked);
  const last = other.call("decisions.wait", { sessionId, revision: asked.revision });
  await other.close();
  expect(await last).toEqual(asked);
});

test("a session's yes for one workspace does not follow a continued run into another", async () => {
  await using app = await startApp({ script: [{ status: 400 }] });
  const host = startHost(app);
  const { runId, sessionId } = await host.run({ attended: true });
  await answering(
    app,
    host,
    write("a"),
    { sessionId, cwd: `${app.scratch}/tmp` },
    { allow: true, remember: "session" },
  );
  app.model.play([write("b")]);
  await host.call("runs.continue", { runId });
  expect((await host.decision(1)).action.paths).toEqual([`${app.repo}/b`]);
});

test("an approval says when part of it is masked", async () => {
  await using app = await startApp();
  const { asked } = await answering(
    app,
    startHost(app),
    call("bash", { command: `echo ghp_${"a1".repeat(18)}; ls` }),
    {},
  );
  expect(asked[0].action).toMatchObject({
    command: "echo [redacted]; ls",
    reason: expect.stringContaining("[redacted]"),
  });
});
