/** 3,000 reads in a 32,000-token window, across slices and compactions. The last steps should cost what the first did. */
import assert from "node:assert/strict";
import { startApp } from "../app.ts";
import { call, say } from "../model-server/script.ts";
import { filler, workerModel } from "../worker-model.ts";
import { type Figures, median, residentMb } from "./figures.ts";

const CALLS = 3_000;
const SAMPLE = 300;

export async function measure(): Promise<Figures> {
  const times: number[] = [];
  const memory: number[] = [];
  await using app = await startApp({
    files: { "a.ts": filler(1_000) },
    contextWindow: 32_000,
    server: { keepRequests: false },
    script: workerModel((_, { results, newText }) => {
      if (!newText && results[0]?.text.includes("(budget)")) return say("Handing off.");
      times.push(performance.now());
      memory.push(residentMb(run.child.pid));
      return times.length > CALLS ? say("Done.") : call("read", { path: "a.ts", limit: 1_000 + times.length });
    }),
  });
  const run = app.start(["--slices", "0", "go"]);
  assert.equal((await run.finished()).result.terminalCode, "finished");

  const steps = times.slice(1).map((at, index) => at - (times[index] ?? at));
  return {
    "step, first 300 calls, ms": median(steps.slice(0, SAMPLE)),
    "step, last 300 calls, ms": median(steps.slice(-SAMPLE)),
    "memory, calls 300 to 600, MB": median(memory.slice(SAMPLE, 2 * SAMPLE)),
    "memory, calls 1,500 to 1,800, MB": median(memory.slice(5 * SAMPLE, 6 * SAMPLE)),
    "memory, last 300 calls, MB": median(memory.slice(-SAMPLE)),
  };
}
