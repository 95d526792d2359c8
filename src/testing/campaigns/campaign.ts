/** What the seeded campaigns share: the checks that hold after any fault, and the way to run many cases. */
import assert from "node:assert/strict";
import type { RunEvent } from "../../protocol/events.ts";
import type { App } from "../app.ts";
import { eventually, ofType, type SpawnOptions } from "../process.ts";
import { startHost } from "../rpc-host.ts";
import { served, startSite } from "../site.ts";

/** A server that commands reach through the sandbox's proxy, so that a fault can fall on a live connection. */
export function startProxiedSite() {
  const site = startSite({ "/": served("text/plain", "hello\n") });
  return Object.assign(site, {
    sandbox: { network: [site.host] },
    command: `curl -sf --noproxy '' ${site.origin}`,
  });
}

/** Starts a detached run, and gives its events once it has `count` of them, or has ended. */
export async function startDetached(app: App, count: number): Promise<RunEvent[]> {
  const host = startHost(app);
  const { runId } = JSON.parse((await app.cli(["run", "--detach", "--json", "--auto", "go"])).stdout);
  const seen = await eventually(async () => {
    const { events } = await host.call("runs.events", { runId });
    return events.length >= count || events.at(-1)?.type === "run.settled" ? events : undefined;
  }, 2);
  await host.close();
  return seen;
}

/** Checks that the store has all that the client saw, one result for each call, and an end. */
export async function checkRecord(app: App, seen: RunEvent[], options?: SpawnOptions) {
  const { stdout, stderr } = await app.cli(["runs", "events", seen[0]?.runId ?? ""], options);
  assert(stdout, stderr);
  const stored = stdout
    .trimEnd()
    .split("\n")
    .map((line): RunEvent => JSON.parse(line));
  assert.deepEqual(stored.slice(0, seen.length), seen, "an event that the client saw is not in the store");
  assert.deepEqual(
    stored.map(({ seq }) => seq),
    stored.map((_, place) => place + 1),
  );
  const ids = (events: { callId: string }[]) => events.map(({ callId }) => callId).sort();
  const results = [...ofType(stored, "tool.completed"), ...ofType(stored, "tool.refused")];
  assert.deepEqual(ids(results), ids(ofType(stored, "tool.started")), "a call has no result, or two");
  const end = stored.at(-1);
  assert(end?.type === "run.settled", "the run never settled");
  return { stored, terminalCode: end.terminalCode };
}

export async function checkNoProcessLeft(app: App, but?: number) {
  for (let looks = 0; app.processes().some((pid) => pid !== but); looks++) {
    assert(looks < 500, "a process outlived xagent");
    await Bun.sleep(20);
  }
}

/** Runs a case for each seed, and counts the words that the cases give. Throws at the end, naming each seed that failed. */
export async function runCampaign(
  runCase: (seed: number) => Promise<string[]>,
  cases: number,
  firstSeed = 1,
  sideBySide = 3,
) {
  const seeds = Array.from({ length: cases }, (_, place) => firstSeed + place).values();
  const tally: Record<string, number> = {};
  const failures: string[] = [];
  async function work() {
    for (const seed of seeds) {
      try {
        for (const word of await runCase(seed)) tally[word] = (tally[word] ?? 0) + 1;
      } catch (error) {
        failures.push(`Seed ${seed}: ${error}`);
        console.error(failures.at(-1));
      }
    }
  }
  await Promise.all(Array.from({ length: sideBySide }, work));
  assert(failures.length === 0, `${failures.length} of ${cases} cases failed.\n${failures[0]}`);
  return tally;
}
