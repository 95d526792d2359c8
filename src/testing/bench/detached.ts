/** Twenty detached runs that each wait for an approval: how soon `ps` lists them, and what they cost meanwhile. */
import assert from "node:assert/strict";
import type { RunRecord } from "../../protocol/records.ts";
import { startApp } from "../app.ts";
import { call } from "../model-server/script.ts";
import { eventually } from "../process.ts";
import { type Figures, idleCost, median, residentMb } from "./figures.ts";

const RUNS = 20;

export async function measure(): Promise<Figures> {
  await using app = await startApp({ script: () => call("write", { path: "a.txt", content: "" }) });
  /** The median of one launch for each run. */
  async function timed(args: string[]) {
    const times: number[] = [];
    for (let count = 0; count < RUNS; count++) {
      const launchedAt = performance.now();
      const { exitCode, stderr } = await app.cli(args);
      times.push(performance.now() - launchedAt);
      assert.equal(exitCode, 0, stderr);
    }
    return median(times);
  }
  async function countWaiting() {
    const runs: RunRecord[] = JSON.parse((await app.cli(["ps", "--json"])).stdout).runs;
    return runs.filter(({ status }) => status === "waiting_for_approval").length;
  }

  const detaching = await timed(["run", "--detach", "--attended", "go"]);
  await eventually(async () => (await countWaiting()) === RUNS);
  const pids = app.owners();
  assert.equal(pids.length, RUNS);
  const idle = await idleCost(pids);
  return {
    "run --detach returns, ms": detaching,
    "waiting runs that ps lists": await countWaiting(),
    "ps, ms": await timed(["ps"]),
    "CPU of all of them in 30 s, ms": idle.cpuMs,
    "their wake-ups": idle.wakeUps,
    "memory of each, MB": median(pids.map(residentMb)),
  };
}
