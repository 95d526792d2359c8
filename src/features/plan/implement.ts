import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { assertKeepsPolicy } from "../../core/run/begin.ts";
import { launchRun } from "../../core/run/launch.ts";
import { settingsOf } from "../../core/run/settings.ts";
import { variantRefOf } from "../../core/variants/pin.ts";
import { XagentError } from "../../protocol/errors.ts";
import { Permission } from "../../protocol/pins.ts";
import { StartedRun } from "../../protocol/records.ts";

export const method = defineMethod({
  description: "Starts an ordinary run, in the same session, that carries out a plan run's `plan_ready` plan.",
  params: z.strictObject({
    runId: z.string(),
    attended: z.boolean().optional().describe("By default, as the plan run was."),
    permission: Permission.optional().describe(
      "By default the session's, or `auto` if it has none and the plan run had that.",
    ),
    variant: z.string().optional().describe("By default the session's, or the plan run's if it has none."),
  }),
  result: StartedRun,
  async handle({ runId: planRunId, attended, permission, variant }, { services, connection }) {
    const { store } = services;
    const { plan, sessionId, status } = store.runs.get(planRunId);
    if (plan?.outcome !== "plan_ready") {
      const state = plan ? `its outcome is ${plan.outcome}` : `it is ${status}, with no plan`;
      throw new XagentError(
        "invalid_request",
        `${planRunId} has nothing to implement: ${state}. Ask for a plan first.`,
      );
    }
    const { pins } = store.runs.terms(planRunId);
    assertKeepsPolicy(planRunId, pins, connection.host);
    const session = settingsOf(store, sessionId);
    const keepsAuto = pins.permission === "auto" && session.permission === undefined;
    const request = {
      sessionId,
      cwd: pins.workingDirectory,
      // The plan is restated, so that it is what a compaction keeps in view as the request.
      prompt: `Implement this plan.\n\n${plan.body}`,
      attended: attended ?? pins.attended,
      permission: permission ?? (keepsAuto ? ("auto" as const) : undefined),
      variant: variant ?? session.variant ?? variantRefOf(pins.variant),
      allow: pins.allow,
      addDirs: pins.sandbox.added?.map(({ root }) => root),
      requiredSkills: pins.requiredSkills,
      limits: pins.limits,
      subagents: pins.subagents,
      productName: pins.productName,
    };
    const { runId } = await launchRun(services, request, connection.host);
    connection.followRun({ runId, sessionId });
    return { runId, sessionId };
  },
});
