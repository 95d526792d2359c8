import type { Refusal } from "../../protocol/records.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import type { Effect } from "./effect.ts";

const HARMLESS: Effect["kind"][] = ["own", "read", "network"];

/** The gate's first step. No permission, approval or policy comes before it. */
export function refusedByPlanMode(effect: Effect, config: Pick<RunConfig, "plan" | "planShell">): Refusal | undefined {
  if (!config.plan) return undefined;
  const refuse = (reason: string): Refusal => ({ code: "plan_mode", reason });
  if (effect.command !== undefined && !config.planShell)
    return refuse("Plan mode runs no commands. Use the file and search tools.");
  if (HARMLESS.includes(effect.kind) && !effect.grants?.length)
    return effect.notInPlan ? refuse(effect.notInPlan) : undefined;
  if (effect.command !== undefined) return refuse('Plan mode runs commands only with scope "read" and no grants.');
  return refuse("Plan mode can only read. Put this step in the plan instead.");
}
