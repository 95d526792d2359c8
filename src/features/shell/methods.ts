/** A command that the person typed. It is a run of its own, with one call and no model request. */
import * as z from "zod";
import { passGate } from "../../agent/gate/gate.ts";
import { describeIssues } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { XagentError } from "../../protocol/errors.ts";
import { StartedRun } from "../../protocol/records.ts";
import { commandParts } from "../../runtime/attachments.ts";
import { defineMethod } from "../../runtime/method.ts";
import { begin } from "../../runtime/run/begin.ts";
import { drive } from "../../runtime/run/drive.ts";
import { type Ending, FINISHED } from "../../runtime/run/ending.ts";
import { execute } from "../../runtime/run/execute.ts";
import { settleAbandoned } from "../../runtime/run/liveness.ts";
import { resultText } from "../../runtime/run/results.ts";
import { firstSlice, Run } from "../../runtime/run/run.ts";
import { settingsOf } from "../../runtime/run/settings.ts";
import { resolveTerms } from "../../runtime/run/terms.ts";
import type { ToolOutput } from "../../runtime/tool.ts";
import { bashTool, MAX_TIMEOUT_SECONDS } from "./bash.ts";

async function runOnce(run: Run, input: z.infer<typeof bashTool.input>): Promise<Ending> {
  const { command, scope } = input;
  const call = { callId: newId("call"), tool: bashTool.name };
  const context = { run, callId: call.callId, maxChars: run.window.resultChars };
  function join(output: ToolOutput) {
    const outcome = { text: resultText(context, output), isError: !!output.isError, details: output.details ?? {} };
    run.record(() => {
      run.transcript.append({ kind: "request", parts: commandParts(command, scope, outcome.text), outcome });
      run.emit({ type: "tool.completed", ...call, ...outcome });
    });
  }

  run.emit({ type: "tool.started", ...call, args: { command, scope }, display: bashTool.describe?.(input) });
  const verdict = await passGate(bashTool, input, context);
  if ("refusal" in verdict) run.emit({ type: "tool.refused", ...call, ...verdict.refusal });
  else await execute(bashTool, input, { ...context, effect: verdict.effect }, true, join);
  run.signal.throwIfAborted();
  return FINISHED;
}

export const methods = {
  "sessions.shell": defineMethod({
    description:
      "Runs a person's own command in an idle session, as `bash` would, and returns at once. The command and its output join the conversation, and the model is not called.",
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
      const { store } = services;
      const { data: input, error } = bashTool.input.safeParse({ command, scope, timeout: MAX_TIMEOUT_SECONDS });
      if (error) throw new XagentError("invalid_params", `${describeIssues(error)}.`);
      await settleAbandoned(services);
      const { workingDirectory } = store.sessions.get(sessionId);
      const permission = scope === "outside" ? "full" : "auto";
      const wishes = {
        ...chosen,
        cwd: chosen.cwd ?? workingDirectory,
        attended: true,
        permission,
        limits: { costUsd: 0 },
      } as const;
      const { config, model, tools } = await resolveTerms(services, wishes, settingsOf(store, sessionId), host);
      const terms = { ...firstSlice(), sessionId, config, model, tools, policy: host.policy, request: "", command };
      const run = new Run(services, terms);
      store.transaction(() => begin(run));
      followRun(run);
      drive(run, () => runOnce(run, input));
      return { runId: run.runId, sessionId };
    },
  }),
};
