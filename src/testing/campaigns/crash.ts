/** Kills the binary with SIGKILL at a seeded moment of a run with parallel calls, reasoning and compactions, and goes on. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { APIS, type App, startApp } from "../app.ts";
import { calls, say, type Turn } from "../model-server/script.ts";
import { eventually, ofType, watchRun } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { filler, workerModel } from "../worker-model.ts";
import { checkNoProcessLeft, checkRecord } from "./campaign.ts";

const STEPS = 12;

const Kill = fc.record({
  afterLines: fc.integer({ min: 1, max: 170 }),
  thenMs: fc.double({ min: 0, max: 8, noNaN: true }),
});

type Kill = typeof Kill extends fc.Arbitrary<infer Value> ? Value : never;

function work(step: number): Turn {
  if (step >= STEPS) return say("Done.");
  const read = { path: "a.ts" };
  const turn = calls(["read", read], ["read", read], ["bash", { command: `echo ${step} >> ran.log` }], ["ls", {}]);
  return { ...turn, reasoning: `Thinking of step ${step}.`, text: `Step ${step}.`, chunkChars: 12 };
}

/** Throws if anything was lost. Returns what the kill fell on. */
export async function crashAndResume(seed: number) {
  const [kill] = await fc.sample(fc.noBias(Kill), { seed, numRuns: 1 });
  assert(kill);
  await using app = await startApp({
    api: APIS[seed % APIS.length],
    contextWindow: 8_000,
    files: { "a.ts": filler(900), "ran.log": "" },
    script: workerModel(work),
  });

  const isDetached = seed % 5 === 0;
  const seen = await (isDetached ? killDetached : killPlain)(app, kill);
  await checkNoProcessLeft(app);
  const { runId, sessionId } = seen[0] ?? assert.fail("The run printed nothing.");

  const { stored, terminalCode } = await checkRecord(app, seen);
  assert(terminalCode === "owner_gone" || terminalCode === "finished", `it ended as ${terminalCode}`);

  const how =
    terminalCode === "owner_gone" && seed % 2
      ? ["runs", "continue", runId]
      : ["run", "--auto", "--session", sessionId, "go on"];
  const resumed = await app.cli(how);
  assert.equal(resumed.stdout, "Done.\n", resumed.stderr);
  const ran = app.read("ran.log").split("\n");
  assert.deepEqual(ran, [...new Set(ran)], "a call was run again");

  const fell = {
    killedLive: terminalCode === "owner_gone",
    killedDetached: isDetached && terminalCode === "owner_gone",
    duringCall: ofType(stored, "tool.completed").some(({ text }) => text.startsWith("interrupted, outcome unknown")),
    afterCompaction: ofType(stored, "compaction").length > 0,
  };
  return Object.entries(fell).flatMap(([word, isSo]) => (isSo ? word : []));
}

/** These two return the events that a client saw. */
async function killPlain(app: App, kill: Kill) {
  const doomed = app.spawn(["run", "--json", "--auto", "go"]);
  doomed.onLine(() => {
    if (doomed.lines.length === kill.afterLines) setTimeout(() => doomed.child.kill("SIGKILL"), kill.thenMs);
  });
  return (await watchRun(doomed).finished()).events;
}

async function killDetached(app: App, kill: Kill) {
  const host = startHost(app);
  const { runId } = JSON.parse((await app.cli(["run", "--detach", "--json", "--auto", "go"])).stdout);
  const seen = await eventually(async () => {
    const { events } = await host.call("runs.events", { runId });
    return events.length >= kill.afterLines || events.at(-1)?.type === "run.settled" ? events : undefined;
  }, 2);
  await Bun.sleep(kill.thenMs);
  app.killOwners();
  await host.close();
  return seen;
}
