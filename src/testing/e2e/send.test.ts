import { describe, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { say } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { openTerminal, untilCard, untilSettled } from "../terminal.ts";
import { filler } from "../worker-model.ts";

async function openSession(app) {
  const host = startHost(app);
  const { sessionId } = await host.call("sessions.create", { cwd: app.repo });
  const send = (prompt, more = {}) => host.call("sessions.send", { sessionId, prompt, attended: true, ...more });
  const wait = async (started) => host.call("runs.wait", { runId: (await started).runId });
  async function said() {
    const { entries } = await host.call("sessions.get", { sessionId });
    return entries.filter(({ kind }) => kind === "request" || kind === "steering");
  }
  return { host, sessionId, send, wait, said };
}

describe("sessions.send", () => {
  test("starts a run, steers it, and gives each queued message a run of its own, in order", async () => {
    const held = Promise.withResolvers();
    await using app = await startApp({ script: () => held.promise });
    const { send, wait, said } = await openSession(app);
    const first = await send("One.");
    const queued = [send("Three.", { queue: true }), send("Four.", { queue: true })];
    expect([first.steered, await send("Two.")]).toEqual([false, { ...first, steered: true }]);
    held.resolve(say("Done."));
    await Promise.all(queued.map(wait));
    expect((await said()).map(({ kind, text }) => `${kind} ${text}`)).toEqual([
      "request One.",
      "steering Two.",
      "request Three.",
      "request Four.",
    ]);
  });

  test("waits for the end of a person's command, and keeps the order of the messages that wait", async () => {
    await using app = await startApp({ script: () => say("Done.") });
    const { host, sessionId, send, wait, said } = await openSession(app);
    const { runId } = await host.call("sessions.shell", { sessionId, command: "sleep 60" });
    const sent = [send("One."), send("Two.")];
    await host.until("tool.started");
    expect(app.model.requests).toEqual([]);
    await host.call("runs.interrupt", { runId });
    await Promise.all(sent.map(wait));
    expect((await said()).flatMap(({ text, outcome }) => (outcome ? [] : text))).toEqual(["One.", "Two."]);
  });

  test("loses and doubles nothing while two processes send and runs keep ending", async () => {
    await using app = await startApp({ script: () => say("Done.") });
    const { host, sessionId, said } = await openSession(app);
    const texts = (name) => Array.from({ length: 25 }, (_, count) => `${name}${count}`);
    const results = [];
    async function sendAll(host, name) {
      for (const [count, prompt] of texts(name).entries()) {
        const sent = await host.call("sessions.send", { sessionId, prompt });
        results.push(sent);
        // The next is sent as a reply arrives, which is when the run is about to end.
        const seen = app.model.requests.length;
        if (count % 5 === 4) await host.call("runs.wait", { runId: sent.runId });
        else if (count % 2) await Promise.race([eventually(() => app.model.requests.length > seen), Bun.sleep(count)]);
      }
    }
    await Promise.all([sendAll(host, "a"), sendAll(startHost(app), "b")]);
    const arrived = (await said()).map(({ text }) => text);
    for (const name of ["a", "b"]) expect(arrived.filter((text) => text.startsWith(name))).toEqual(texts(name));
    expect(new Set(results.map(({ steered }) => steered)).size).toBe(2);
  });

  test("follows the session's plan mode, which Implement ends and sessions.run ignores", async () => {
    await using app = await startApp({ script: () => say("<proposed_plan>\n# Do it\n</proposed_plan>") });
    const { host, sessionId, send, wait } = await openSession(app);
    await host.call("sessions.configure", { sessionId, plan: true });
    await host.run({ sessionId });
    const { runId } = await wait(send("Plan."));
    await wait(host.call("plans.implement", { runId }));
    await wait(send("More."));
    expect(host.of("run.started").map(({ pins }) => pins.plan)).toEqual([false, true, false, false]);
  });
});

describe("with XAGENT_MODEL=lab/A", () => {
  const PLAN = say("<proposed_plan>\n# Do it\n</proposed_plan>");
  const env = { XAGENT_MODEL: "lab/A", XAGENT_EFFORT: "low" };
  const modelsOf = (app) => app.model.requests.map(({ model }) => model);

  test("a plan that a script made on lab/B is implemented and compacted there", async () => {
    await using app = await startApp({ script: [PLAN, say(filler(30_000)), say("Summary."), say("Done.")], env });
    const { host, sessionId, wait } = await openSession(app);
    const { runId } = await host.run({ sessionId, model: "lab/B", plan: true });
    await wait(host.call("plans.implement", { runId }));
    await host.call("sessions.compact", { sessionId });
    await host.run({ sessionId });
    expect(modelsOf(app)).toEqual(["B", "B", "B", "A"]);
  });

  test("a person's choice holds for every client, and a script's environment only for its own run", async () => {
    await using app = await startApp({ script: () => say("Done."), env });
    const { host, sessionId, send, wait } = await openSession(app);
    await wait(send("Before."));
    await host.call("sessions.configure", { sessionId, model: "lab/B", effort: "high" });
    await wait(send("Chosen."));
    await host.run({ sessionId });
    await wait(send("Still chosen."));
    expect(host.of("run.started").map(({ pins }) => `${pins.model} ${pins.effort}`)).toEqual([
      "lab/A low",
      "lab/B high",
      "lab/A low",
      "lab/B high",
    ]);
  });

  test("the terminal's --model holds for Implement, for /compact and after resuming", async () => {
    const script = [PLAN, say(`${filler(30_000)}\n\nImplemented.`), say("Summary."), say("Resumed.")];
    await using app = await startApp({ script, env });
    {
      await using terminal = await openTerminal(app, { args: ["--model", "lab/B", "--plan", "Plan it."] });
      await untilCard(terminal, "Plan ready");
      terminal.press("enter");
      await untilSettled(terminal, "Implemented.");
      terminal.send("/compact");
      await untilSettled(terminal, "summarised");
    }
    await using terminal = await openTerminal(app, { args: ["--continue", "Go on."] });
    await terminal.until("Resumed.");
    expect(modelsOf(app)).toEqual(["B", "B", "B", "B"]);
  });

  test("a --model that cannot be used sends nothing to another model", async () => {
    await using app = await startApp({ script: [say("Answered.")], env });
    await using terminal = await openTerminal(app, { args: ["--model", "nowhere/B", "Hello."] });
    await terminal.until(/✗ .*nowhere/);
    terminal.press("ctrl+u");
    terminal.send("/model lab/B");
    await terminal.until("The model is lab/B");
    terminal.send("Hello.");
    await terminal.until("Answered.");
    expect(modelsOf(app)).toEqual(["B"]);
  });
});

test("the terminal's --auto and --add-dir do not widen a script that goes on with its session", async () => {
  await using app = await startApp({ files: { "../more/a": "" }, script: [say("Answered."), say("Again.")] });
  {
    await using terminal = await openTerminal(app, { args: ["--auto", "--add-dir", "../more", "Hello."] });
    await untilSettled(terminal, "Answered.");
  }
  const [{ pins }] = (await app.run(["--continue", "More."])).of("run.started");
  expect([pins.permission, pins.sandbox.added ?? []]).toEqual(["ask", []]);
});

test("a request's own plan switch leaves the session's plan mode as it is", async () => {
  await using app = await startApp({ script: () => say("Done.") });
  const { host, sessionId, send, wait } = await openSession(app);
  for (const plan of [false, true]) {
    await host.call("sessions.configure", { sessionId, plan });
    await wait(send("Once.", { plan: !plan }));
    expect((await host.call("sessions.settings", { sessionId })).plan).toBe(plan);
  }
});
