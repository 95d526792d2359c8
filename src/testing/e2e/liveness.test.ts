import { Database } from "bun:sqlite";
import { describe, expect, test } from "bun:test";
import { startApp } from "../app.ts";
import { runCampaign } from "../campaigns/campaign.ts";
import { crashAndResume } from "../campaigns/crash.ts";
import { canMount } from "../campaigns/own-disk.ts";
import { call, calls, say } from "../model-server/script.ts";
import { eventually, lacks } from "../process.ts";
import { startHost } from "../rpc-host.ts";

const limited = (limits, script) => startApp({ config: { limits }, script });

function changeStore(app, sql) {
  using db = new Database(`${app.xagentHome}/state/xagent.db`);
  db.run(`PRAGMA busy_timeout = 10000; ${sql}`);
}

describe("the watchdog", () => {
  test("records heartbeats, which are not progress, and neither are a stream's keep-alives", async () => {
    const stuck = { text: "Starting to answer.", chunkChars: 2, fault: { afterEvents: 4, kind: "pings" } };
    await using app = await limited({ heartbeatSeconds: 0.1, stallSeconds: 1, firstTokenSeconds: 50 }, [stuck]);
    const { result, of, exitCode } = await app.run(["go"]);
    expect([result.status, result.terminalCode, exitCode]).toEqual(["interrupted", "stalled", 3]);
    expect(of("heartbeat").at(-1)).toMatchObject({
      steps: 0,
      elapsedMs: expect.any(Number),
      lastTool: null,
      compactions: 0,
      slice: 1,
      toolCalls: 0,
      toolCallLimit: 320,
    });
  });

  test("ends a run whose tool runs too long, however much it prints", async () => {
    await using app = await limited({ toolStallSeconds: 0.4 }, [
      call("bash", { command: "while :; do echo .; sleep 0.05; done" }),
    ]);
    const { result, outcomes } = await app.run(["--auto", "go"]);
    expect([result.terminalCode, result.terminalReason, outcomes[0].isError]).toEqual([
      "stalled",
      expect.stringContaining("toolStallSeconds"),
      true,
    ]);
  });

  test("ends a run whose model never starts", async () => {
    await using app = await limited({ firstTokenSeconds: 0.2 }, () => ({ hang: true }));
    const { result } = await app.run(["go"]);
    expect([result.terminalCode, result.terminalReason]).toEqual([
      "stalled",
      expect.stringContaining("firstTokenSeconds"),
    ]);
  });

  // agent/clock.test.ts has the limits themselves, on a fake clock.
  test("rests while a run waits for a person, and the run is not taken for dead", async () => {
    const script = [call("write", { path: "a", content: "" }), { hang: true }];
    await using app = await limited({ heartbeatSeconds: 0.05 }, script);
    const [host, other] = [startHost(app), startHost(app)];
    const { runId } = await host.start({ attended: true });
    const { seq } = await eventually(() => host.of("run.status")[0]);
    const beats = () => host.of("heartbeat").filter((beat) => beat.seq > seq);
    await Bun.sleep(300);
    changeStore(app, "UPDATE runs SET beat_at = beat_at - 3600000");
    host.child.kill("SIGSTOP");
    expect((await other.call("runs.find", { runId })).status).toBe("waiting_for_approval");
    expect(beats()).toEqual([]);

    host.child.kill("SIGCONT");
    const { decisionId } = host.of("decision.requested")[0].decision;
    await other.call("decisions.answer", { decisionId, allow: true });
    expect((await other.call("runs.find", { runId })).endedAt).toBeNull();
    expect(await eventually(() => beats()[0])).toMatchObject({ steps: 1, lastTool: "write", toolCalls: 1 });
  });
});

describe("an owner", () => {
  test("that is killed leaves a run that any process settles, with its call cut off and not run again", async () => {
    const command = "echo once >> log; echo started; sleep 100";
    await using app = await startApp({ script: [calls(["bash", { command }], ["ls", {}]), say("ok")] });
    const run = app.start(["--auto", "go"]);
    const { runId } = await run.until("tool.output");
    const host = startHost(app);
    const waiting = host.call("runs.wait", { runId });
    expect((await host.call("runs.find", { runId })).status).toBe("running");
    run.child.kill("SIGKILL");
    expect(await waiting).toMatchObject({ status: "interrupted", terminalCode: "owner_gone" });

    await app.run(["--continue", "go on"]);
    expect(app.model.requests[1].results.map(({ text }) => text.split(/[.:]/)[0])).toEqual([
      "interrupted, outcome unknown",
      "Not run",
    ]);
    expect(app.read("log")).toBe("once\n");
  });

  test("is not taken for alive because another process has its pid", async () => {
    await using app = await startApp({ script: [{ hang: true }] });
    const run = app.start(["go"]);
    const { runId } = await run.until("run.started");
    run.child.kill("SIGKILL");
    await run.finished();
    const [dead, living] = [`pid${run.child.pid}_`, `pid${process.pid}_`];
    app.sh(`cd ~/.xagent/state/owners; for f in *; do mv $f ${living}\${f#${dead}}; done`);
    changeStore(app, `UPDATE runs SET owner = replace(owner, '${dead}', '${living}')`);
    expect((await startHost(app).call("runs.find", { runId })).terminalCode).toBe("owner_gone");
  });

  test("that is alive but silent for five minutes is stalled, and writes nothing when it wakes", async () => {
    await using app = await startApp({ script: [{ hang: true }] });
    const run = app.start(["go"]);
    const { runId } = await run.until("run.started");
    await eventually(() => app.model.requests[0]);
    run.child.kill("SIGSTOP");
    const host = startHost(app);
    changeStore(app, "UPDATE runs SET beat_at = beat_at - 240000");
    expect((await host.call("runs.find", { runId })).status).toBe("running");
    changeStore(app, "UPDATE runs SET beat_at = beat_at - 61000");
    expect((await host.call("runs.find", { runId })).terminalCode).toBe("stalled");
    run.child.kill("SIGCONT");
    const { result, of } = await run.finished();
    expect([result.terminalCode, of("run.settled").length]).toEqual(["stalled", 1]);
  });

  test("that is silent holds up no call that reads no run, so a host's policy is in place for its next call", async () => {
    await using app = await startApp({ script: [{ hang: true }, say("Done.")] });
    const run = app.start(["go"]);
    await eventually(() => app.model.requests[0]);
    run.child.kill("SIGSTOP");
    changeStore(app, "UPDATE runs SET beat_at = beat_at - 301000");
    const host = startHost(app);
    await Promise.all([host.call("host.register", { policy: true }), host.run()]);
    run.child.kill("SIGKILL");
    expect(host.of("run.started")[0].pins.hostPolicy).toBe(true);
  });

  test("that only slept with the machine answers the ping, and its run lives on", async () => {
    await using app = await startApp({ script: [{ hang: true }] });
    const { runId } = await app.start(["go"]).until("run.started");
    await eventually(() => app.model.requests[0]);
    changeStore(app, "UPDATE runs SET beat_at = beat_at - 3600000");
    expect((await startHost(app).call("runs.find", { runId })).status).toBe("running");
  });
});

describe("a disk that fills", () => {
  const chatty = () => ({ ...call("ls"), text: "word ".repeat(4000), usage: { input: 1 } });
  test.skipIf(lacks(canMount()))("ends the run as storage, and the store says so", async () => {
    await using app = await startApp({ script: ({ newText }) => (newText.endsWith("again") ? say("ok") : chatty()) });
    const script = `mkdir ~/.xagent/state; mount -t tmpfs -o size=2m none ~/.xagent/state
      "$0" "$@"; "$0" runs --json >&2; mount -o remount,size=64m ~/.xagent/state; "$0" run --continue again > after 2>&1`;
    const { result, events, stderr } = await app.run(["go"], { through: ["unshare", "-rm", "sh", "-c", script] });
    expect([result.status, result.terminalCode, events.length > 20]).toEqual(["failed", "storage", true]);
    expect(JSON.parse(stderr).runs).toMatchObject([{ terminalCode: "storage" }]);
    expect(app.read("after")).toStartWith("ok\n");
  });

  test("past any reserve still ends the run as storage, and harms nothing stored", async () => {
    await using app = await startApp({ script: [say("Earlier.")] });
    const { sessionId } = (await app.run(["first"])).result;
    app.model.play(chatty);
    const through = ["sh", "-c", 'trap "" XFSZ; ulimit -f 2000; exec "$0" "$@"'];
    const { result, exitCode, events } = await app.run(["--continue", "go"], { through });
    expect([result.terminalCode, exitCode]).toEqual(["storage", 1]);

    app.model.play([say("Later.")]);
    expect((await app.run(["--session", sessionId, "again"])).result.text).toBe("Later.");
    expect(app.model.requests.at(-1).raw).toContain("Earlier.");
    const stored = (await startHost(app).call("runs.events", { runId: result.runId })).events;
    expect(stored.slice(0, events.length - 1)).toEqual(events.slice(0, -1));
  });
});

test("SIGKILL at any moment loses no event and leaves a session that goes on", async () => {
  const tally = await runCampaign(crashAndResume, 36);
  expect(tally.killedLive).toBeGreaterThan(10);
  expect(tally.usedProxy).toBeGreaterThan(10);
  expect(tally.killedDetached).toBeGreaterThan(0);
  expect(tally.afterCompaction).toBeGreaterThan(3);
}, 300_000);

test("a store from a newer release is refused by name", async () => {
  await using app = await startApp({ script: [say("ok")] });
  await app.run(["hi"]);
  changeStore(app, "PRAGMA user_version = 999");
  const { result, exitCode } = await app.run(["hi"]);
  expect([result.terminalCode, result.terminalReason, exitCode]).toEqual([
    "storage",
    expect.stringContaining("newer xagent"),
    1,
  ]);
});
