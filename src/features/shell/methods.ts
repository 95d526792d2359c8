/** A command that the person typed. It is a run of its own, with one call and no model request. */

import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import { StartedRun } from "../../protocol/records.ts";
import { commandParts } from "../../runtime/attachments.ts";
import { defineMethod } from "../../runtime/method.ts";
import { startRun } from "../../runtime/start.ts";
import { bashTool, MAX_TIMEOUT_SECONDS } from "./tools.ts";

export const methods = {
  "sessions.shell": defineMethod({
    description:
      "Runs a person's own command in an idle session, as `bash` would, and returns at once. The command and its output join the conversation, and no model or key is needed.",
    params: z.strictObject({
      sessionId: z.string(),
      cwd: z.string().min(1).optional().describe("By default the session's working folder."),
      command: z.string(),
      scope: z
        .enum(["workspace", "outside"])
        .default("workspace")
        .describe("Nobody is asked: this call is the person's yes."),
      model: z.string().optional().describe("As for the session's next run. Its window bounds the output."),
      account: z.string().optional(),
      variant: z.string().optional(),
    }),
    result: StartedRun,
    async handle({ sessionId, command, scope, ...chosen }, { services, connection: { host, followRun } }) {
      const { data: input, error } = bashTool.input.safeParse({ command, scope, timeout: MAX_TIMEOUT_SECONDS });
      if (error) throw new XagentError("invalid_params", `${describeIssues(error)}.`);
      const toParts = (output: string) => commandParts(command, scope, output);
      const call = { tool: bashTool, command, args: { command, scope }, input, toParts };
      const permission = scope === "outside" ? "full" : "auto";
      const request = { ...chosen, sessionId, call, attended: true, permission, limits: { costUsd: 0 } } as const;
      const { runId } = await startRun(services, request, host);
      followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),
};
