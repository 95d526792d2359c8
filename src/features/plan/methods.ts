import * as z from "zod";
import { invalidRequest } from "../../protocol/errors.ts";
import { StartedRun } from "../../protocol/records.ts";
import { Permission, variantRefOf } from "../../protocol/run-config.ts";
import { defineMethod } from "../../runtime/method.ts";
import { changeSettings, settingsOf } from "../../runtime/session.ts";
import { assertKeepsPolicy, startRun } from "../../runtime/start.ts";

export const methods = {
  "plans.implement": defineMethod({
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
        throw invalidRequest(`${planRunId} has nothing to implement: ${state}. Ask for a plan first.`);
      }
      const { config } = store.runs.inputs(planRunId);
      assertKeepsPolicy(planRunId, config, connection.host);
      const session = settingsOf(store, sessionId);
      const keepsAuto = config.permission === "auto" && session.permission === undefined;
      const request = {
        sessionId,
        cwd: config.workingDirectory,
        isFollowUp: true,
        // The plan is restated, so that it is what a compaction keeps in view as the request.
        prompt: `Implement this plan.\n\n${plan.body}`,
        attended: attended ?? config.attended,
        permission: permission ?? (keepsAuto ? ("auto" as const) : undefined),
        variant: variant ?? session.variant ?? variantRefOf(config.variant),
        allow: config.allow,
        addDirs: config.sandbox.added?.map(({ root }) => root),
        until: session.until ?? config.until,
        protect: config.protect,
        requiredSkills: config.requiredSkills,
        limits: config.limits,
        subagents: config.subagents,
        productName: config.productName,
      };
      const { runId } = await startRun(services, request, connection.host);
      changeSettings(store, sessionId, { plan: undefined });
      connection.followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),
};
