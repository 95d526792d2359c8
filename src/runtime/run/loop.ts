import { compactIfNearlyFull } from "../../agent/compaction/compact.ts";
import { callsOf } from "../../protocol/conversation.ts";
import { askModel } from "./ask-model.ts";
import { runCalls } from "./calls.ts";
import type { Ending } from "./ending.ts";
import { takeHandoff } from "./handoff.ts";
import { openRun, screenSteering } from "./prompts.ts";
import type { Run } from "./run.ts";
import { deliverSteering } from "./steering.ts";
import { stopGate } from "./stop-gate.ts";

/** The agent. Whatever it throws, and whatever aborts `run.signal`, becomes the run's ending in `drive`. */
export async function loop(run: Run): Promise<Ending> {
  await openRun(run);
  for (;;) {
    await screenSteering(run);
    deliverSteering(run);
    if (run.windDown) return takeHandoff(run, run.windDown);
    await compactIfNearlyFull(run);
    tellNews(run);

    const reply = await askModel(run);
    const calls = callsOf(reply.blocks);
    if (calls.length > 0) {
      await runCalls(run, calls);
      continue;
    }
    const ending = await stopGate(run, reply);
    if (ending) return ending;
  }
}

function tellNews(run: Run) {
  const text = run.features.flatMap((feature) => feature.news?.(run) ?? []).join("\n");
  if (text) run.record(() => run.transcript.append({ kind: "note", text }));
}
