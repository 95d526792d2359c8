/** Kills the binary with SIGKILL at a seeded moment of a run with parallel calls, reasoning and compactions, and goes on. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { APIS, type App, startApp } from "../app.ts";
import { calls, say, type Turn } from "../model-server/script.ts";
import { ofType, watchRun } from "../process.ts";
import { filler, workerModel } from "../worker-model.ts";
import { checkNoProcessLeft, checkRecord, startDetached, startProxiedSite } from "./campaign.ts";

const STEPS = 12;

const Kill = fc.record({
  afterLines: fc.integer({ min: 1, max: 170 }),
  thenMs: fc.double({ min: 0, max: 8, noNaN: true }),
});

type Kill = typeof Kill extends fc.Arbitrary<infer Value> ? Value : never;

function work(step: number, fetch: string): Turn {
  if (step >= STEPS) return say("Done.");
  const read = { path: "a.ts" };
  const command = `echo ${step} >> ran.log${step % 4 === 1 ? `; ${fetch}` : ""}`;
  const turn = calls(["read", read], ["read", read], ["bash", { command }], ["ls", {}]);
  return { ...turn, reasoning: `Thinking of step ${step}.`, text: `Step ${step}.`, chunkChars: 12 };
}

/** Throws if anything was lost. Returns what the kill fell on. */
export async function crashAndResume(seed: number) {
  const [kill] = await fc.sample(fc.noBias(Kill), { seed, numRuns: 1 });
  assert(kill);
  using site = startProxiedSite();
  await using app = await startApp({
    api: APIS[seed % APIS.length],
    contextWindow: 8_000,
    files: { "a.ts": filler(900), "ran.log": "" },
    config: { sandbox: site.sandbox },
    script: workerModel((step) => work(step, site.command)),
  });

  const isDetached = seed % 5 === 0;
  const seen = await (isDetached ? killDetached : killPlain)(app, kill);
  await checkNoProcessLeft(app);
  const usedProxy = site.requests.length > 0;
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
    usedProxy,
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
  const seen = await startDetached(app, kill.afterLines);
  await Bun.sleep(kill.thenMs);
  app.killOwners();
  return seen;
}
