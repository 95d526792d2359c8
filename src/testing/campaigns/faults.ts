/** One run through the binary with seeded provider faults and a mishap at a seeded moment. Then the session must go on. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { APIS, type App, startApp } from "../app.ts";
import { type Answer, calls, type SeenRequest, say, type Turn } from "../model-server/script.ts";
import { ofType, type SpawnOptions, watchRun } from "../process.ts";
import { filler, isSummaryRequest } from "../worker-model.ts";
import { checkNoProcessLeft, checkRecord, startDetached, startProxiedSite } from "./campaign.ts";
import { ownDisk } from "./own-disk.ts";

const STEPS = 5;
const AT_ONCE = { "retry-after-ms": "1" };

const PASSING = ["reset", "end", "error", "garbage", "silence", "pings", 429, 529, 500] as const;

/** A fault that never passes, and the code that it must end the run with. */
const LASTING = {
  401: "provider_auth",
  400: "provider_rejected",
  429: "provider_rate_limit",
  529: "provider_unreachable",
} as const;

/** Each mishap, and the code that it gives a run that was still live. */
const MISHAPS = {
  none: undefined,
  SIGINT: "aborted",
  SIGTERM: "aborted",
  interrupt: "aborted",
  SIGKILL: "owner_gone",
  "full disk": "storage",
  "read-only home": undefined,
} as const;

const Case = fc.record({
  passing: fc.array(
    fc.record({
      step: fc.nat(STEPS),
      kind: fc.constantFrom(...PASSING),
      afterEvents: fc.nat(2),
    }),
    { maxLength: 2 },
  ),
  lasting: fc.option(fc.record({ step: fc.nat(STEPS), status: fc.constantFrom(401, 400, 429, 529) }), { freq: 2 }),
  afterLines: fc.integer({ min: 1, max: 50 }),
  thenMs: fc.double({ min: 0, max: 8, noNaN: true }),
});
type Case = typeof Case extends fc.Arbitrary<infer Value> ? Value : never;

function work(step: number, fetch: string): Turn {
  const turn = calls(
    ["read", { path: "a.ts" }],
    ["bash", { command: `echo ${step} >> ran.log; ${step % 2 ? fetch : ":"}; sleep 600 &` }],
    step === 0
      ? ["bash", { command: "sleep 600", background: true }]
      : ["write", { path: `new-${step}.txt`, content: "new" }],
  );
  return { ...(step < STEPS ? turn : say("Done.")), reasoning: `Thinking of step ${step}.`, chunkChars: 12 };
}

function faultyModel({ passing, lasting }: Case, fetch: string) {
  const state = { step: 0, isFaulty: true };
  const waiting = [...passing];
  function script(request: SeenRequest): Answer {
    const isSummary = isSummaryRequest(request);
    if (state.isFaulty && !isSummary && lasting?.step === state.step)
      return { status: lasting.status, headers: AT_ONCE };
    const at = state.isFaulty ? waiting.findIndex(({ step }) => step === state.step) : -1;
    const [fault] = at < 0 ? [] : waiting.splice(at, 1);
    if (!fault) return isSummary ? say("SUMMARY") : work(state.step++, fetch);
    const { kind, afterEvents } = fault;
    // If a call of a broken reply ever ran, the log would say so.
    const broken = {
      ...calls(["bash", { command: "echo broken >> ran.log" }]),
      text: "Half of a reply.",
      chunkChars: 4,
    };
    return typeof kind === "number"
      ? { status: kind, headers: AT_ONCE }
      : { ...broken, fault: { kind, afterEvents: afterEvents * 3 } };
  }
  return { state, script };
}

export async function sufferFaults(seed: number): Promise<string[]> {
  const [drawn] = await fc.sample(fc.noBias(Case), { seed, numRuns: 1 });
  assert(drawn);
  const mishap = Object.keys(MISHAPS)[seed % Object.keys(MISHAPS).length] as keyof typeof MISHAPS;
  using site = startProxiedSite();
  const model = faultyModel(drawn, site.command);
  await using app = await startApp({
    api: APIS[seed % APIS.length],
    contextWindow: 12_000,
    config: { sandbox: site.sandbox, limits: { firstTokenSeconds: 2, streamIdleSeconds: 1, waitMinutes: 0.1 } },
    files: { "a.ts": filler(5_000), "ran.log": "" },
    script: model.script,
  });
  await using disk = mishap === "full disk" || mishap === "read-only home" ? await ownDisk(app) : undefined;
  const options = { through: disk?.through ?? [] };

  async function strike(runId: string, kill: (signal: NodeJS.Signals) => void) {
    await Bun.sleep(drawn?.thenMs ?? 0);
    if (mishap === "interrupt") await app.cli(["rpc", "runs", "interrupt", JSON.stringify({ runId })]);
    else if (mishap === "full disk") await disk?.fill();
    else if (mishap.startsWith("SIG")) kill(mishap as NodeJS.Signals);
  }
  const isDetached = !disk && seed % 4 === 0;
  const { seen, told, wasStruck } = await (isDetached ? strikeDetached : strikePlain)(app, drawn, strike, options);
  const { sessionId } = seen[0] ?? assert.fail("The run has no events.");
  const goOn = () => app.run(["--auto", "--session", sessionId, "go on"], options);
  model.state.isFaulty = false;
  const usedProxy = site.requests.length > 0;

  await checkNoProcessLeft(app, disk?.pid);
  if (mishap === "read-only home") {
    await disk?.freeze();
    const { result, exitCode } = await goOn();
    assert.deepEqual([result.terminalCode, exitCode], ["storage", 1], result.terminalReason);
  }
  await disk?.mend();

  const { stored, terminalCode } = await checkRecord(app, seen, options);
  const undisturbed = drawn.lasting ? LASTING[drawn.lasting.status] : "finished";
  const possible: unknown[] = [undisturbed, wasStruck && MISHAPS[mishap]];
  assert(
    possible.includes(terminalCode),
    `after ${mishap} it ended as ${JSON.stringify(stored.at(-1))}, not as ${undisturbed}`,
  );
  if (mishap !== "SIGKILL") assert.equal(told, terminalCode, "the client and the store disagree");

  const resumed = await goOn();
  assert.equal(resumed.result.text, "Done.", resumed.result.terminalReason);
  const ran = app.read("ran.log").split("\n");
  assert.deepEqual(
    ran,
    [...new Set(ran)].filter((line) => line !== "broken"),
    "a call ran twice, or from a broken reply",
  );
  const retried = ofType(stored, "notice").some(({ code }) => code === "retry");
  return [
    `ended as ${terminalCode}`,
    ...(isDetached ? [`detached, ended as ${terminalCode}`] : []),
    ...(usedProxy ? ["used the proxy"] : []),
    ...(retried ? ["retried"] : []),
    ...(ofType(stored, "compaction").length > 0 ? ["compacted"] : []),
  ];
}

type Strike = (runId: string, kill: (signal: NodeJS.Signals) => void) => Promise<void>;

/** These two give the events that a client saw, and the code that it was told at the end. */
async function strikePlain(app: App, { afterLines }: Case, strike: Strike, options: SpawnOptions) {
  const victim = app.spawn(["run", "--json", "--auto", "go"], options);
  let struck: Promise<void> | undefined;
  victim.onLine(() => {
    if (victim.lines.length === afterLines)
      struck = strike(JSON.parse(victim.lines[0] ?? "").runId, (signal) => victim.child.kill(signal));
  });
  const { events, result, stderr } = await watchRun(victim).finished();
  await struck;
  assert(events.length > 0, `The run printed nothing. ${stderr}`);
  return { seen: events, told: result?.terminalCode, wasStruck: !!struck };
}

async function strikeDetached(app: App, { afterLines }: Case, strike: Strike) {
  const seen = await startDetached(app, afterLines);
  const runId = seen[0]?.runId ?? "";
  await strike(runId, app.killOwners);
  const { stdout } = await app.cli(["rpc", "runs", "wait", JSON.stringify({ runId })]);
  return { seen, told: JSON.parse(stdout).terminalCode, wasStruck: true };
}
