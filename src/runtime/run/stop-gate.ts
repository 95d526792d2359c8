import { REPLY_CUT, REPLY_PAUSED } from "../../agent/prompt/notes.ts";
import type { Reply } from "../../providers/model.ts";
import type { StopVerdict } from "../feature.ts";
import { type Ending, FINISHED } from "./ending.ts";
import type { Run } from "./run.ts";

const MAX_CUT_REPLIES = 3;

/** The model has stopped calling tools. Returns the run's ending, or nothing if the model is to go on. */
export async function stopGate(run: Run, reply: Reply): Promise<Ending | undefined> {
  if (run.services.store.steering.waiting(run.runId).length > 0) return undefined;
  const verdict = reply.stop === "end" ? await askFeatures(run) : afterCutReply(run, reply);
  if ("end" in verdict) return verdict.end;
  run.record(() => {
    run.transcript.append({ kind: "note", text: verdict.remind });
    verdict.inSameTransaction?.();
  });
  return undefined;
}

async function askFeatures(run: Run): Promise<StopVerdict> {
  for (const feature of run.features) {
    const verdict = await feature.beforeStop?.(run);
    if (verdict) return verdict;
  }
  return { end: FINISHED };
}

function afterCutReply(run: Run, { stop }: Reply): StopVerdict {
  if (run.cutRepliesInARow <= MAX_CUT_REPLIES) return { remind: stop === "cut" ? REPLY_CUT : REPLY_PAUSED };
  const setting = `models["${run.config.model}"].maxOutput`;
  const reason = `The model's replies keep being cut short. Lower the effort, or raise ${setting}.`;
  return { end: { code: "unfinished", reason } };
}
