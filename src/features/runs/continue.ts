import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { continueRun } from "../../core/run/continue.ts";
import { LimitOverrides, Permission } from "../../protocol/pins.ts";
import { StartedRun } from "../../protocol/records.ts";

export const method = defineMethod({
  description: "Starts a new run that goes on from a stopped one, with its pins and checklist and a new budget.",
  params: z.strictObject({
    runId: z.string(),
    limits: LimitOverrides.optional().describe("Changes to the stopped run's limits."),
    permission: Permission.optional().describe("By default the stopped run's."),
    allow: z.array(z.string()).max(1000).optional().describe("Tools and grants to allow besides the stopped run's."),
    attended: z.boolean().optional().describe("By default, as the stopped run was."),
  }),
  result: StartedRun,
  async handle(params, { services, connection }) {
    const { runId, sessionId } = await continueRun(services, params, connection.host);
    connection.followRun({ runId, sessionId });
    return { runId, sessionId };
  },
});
