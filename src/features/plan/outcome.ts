import type { StopVerdict } from "../../runtime/feature.ts";
import type { Run } from "../../runtime/run/run.ts";
import { classify } from "./classify.ts";

const REPAIR = `Your reply is not a valid outcome of plan mode. Give it again with its substance unchanged, as exactly one <proposed_plan> block that has a # title and is not inside a code fence. If it asked the person something, ask that with ask_user first. If a decision is needed that you cannot get, give exactly one <plan_blocked> block instead. Do not make up a plan.`;

/** The reply that each run's one repair was asked for, and what the person had asked by then. */
const repairs = new WeakMap<Run, { reply: string; asked: string }>();

/** A child in plan mode only researches, so its reply is not a plan. */
export const isPlanning = ({ config }: Run) => config.plan && !config.subagent;

export function judgePlan(run: Run): StopVerdict | undefined {
  if (!isPlanning(run)) return undefined;
  run.plan = classify(run.text);
  if (run.plan.outcome !== "invalid") return undefined;

  const repair = repairs.get(run);
  if (!repair && run.config.attended && !run.budget.spent(run.clock.workedMs)) {
    repairs.set(run, { reply: run.text, asked: run.asked() });
    return { remind: REPAIR };
  }
  // If the person has spoken since, the latest reply answers them and is not a failed repair.
  if (repair?.asked === run.asked()) run.text = repair.reply;
  run.notice(
    "warning",
    "plan_invalid",
    "The reply is not a complete plan, so there is nothing to implement. Ask again.",
  );
  return undefined;
}
