import { callsOf } from "../../protocol/conversation.ts";
import type { Refusal } from "../../protocol/records.ts";
import { ProviderError } from "../../providers/model.ts";
import { askModel } from "./ask-model.ts";
import { announce } from "./calls.ts";
import type { Ending } from "./ending.ts";
import { recordRefusal } from "./results.ts";
import type { Run } from "./run.ts";

/** The model's last word in a run that is already ending. Whatever comes of asking, the run ends for the same cause. */
export async function takeHandoff(run: Run, ending: Ending): Promise<Ending> {
  const refusal: Refusal =
    ending.code === "needs_person"
      ? { code: "capability", reason: "You have already finished this run." }
      : { code: "budget", reason: ending.reason ?? "" };
  try {
    for (const call of callsOf((await askModel(run)).blocks)) {
      announce(run, call);
      recordRefusal(run, call, refusal);
    }
  } catch (error) {
    if (!(error instanceof ProviderError) || error.code === "fast_mode_rejected") throw error;
    run.text = "";
    run.notice("warning", "handoff_failed", `The model wrote no handoff. ${error.message}`);
  }
  return ending;
}
