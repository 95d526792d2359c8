import type { FinalReply, StopVerdict } from "../../agent/agent.ts";
import type { Run } from "../../runtime/feature.ts";
import { classify } from "./classify.ts";

const REPAIR = `Your reply is not a valid outcome of plan mode. Give it again with its substance unchanged, as exactly one <proposed_plan> block that has a # title and is not inside a code fence. If it asked the person something, ask that with ask_user first. If a decision is needed that you cannot get, give exactly one <plan_blocked> block instead. Do not make up a plan.`;

export function planJudge(run: Run) {
  /** The reply that the one repair was asked for, and what the person had asked by then. */
  let repair: { reply: string; asked: string } | undefined;
  return ({ text, isOutOfBudget }: FinalReply): StopVerdict | undefined => {
    const plan = classify(text);
    run.setResult({ plan });
    if (plan.outcome !== "invalid") return undefined;
    if (!repair && run.config.attended && !isOutOfBudget) {
      repair = { reply: text, asked: run.asked() };
      return { remind: REPAIR };
    }
    // If the person has spoken since, the latest reply answers them and is not a failed repair.
    if (repair?.asked === run.asked()) run.setResult({ text: repair.reply });
    run.notice(
      "warning",
      "plan_invalid",
      "The reply is not a complete plan, so there is nothing to implement. Ask again.",
    );
    return undefined;
  };
}
