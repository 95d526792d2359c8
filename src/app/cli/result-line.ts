/** The last line of `run --json`. There is always exactly one, however early the run fails. */
import { CommanderError } from "commander";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import { type Refusal, type RunRecord, STATUS_OF, type TerminalCode } from "../../protocol/records.ts";
import { NO_USAGE, type Usage } from "../../protocol/usage.ts";

export type RefusedCall = Refusal & Pick<RunEvent<"tool.refused">, "callId" | "tool">;

export function promisesResultLine(args: string[]): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const startsRun = args[0] === "run" || (args[0] === "runs" && options.includes("continue"));
  return startsRun && options.includes("--json");
}

/** `last` is the last slice. The refusals and the usage are those of the whole chain. */
export function runResult(last: RunRecord, refusals: RefusedCall[], usage: Usage) {
  const { runId, sessionId, status, terminalCode, terminalReason, text, plan, output } = last;
  return {
    type: "result",
    runId,
    sessionId,
    status,
    terminalCode,
    terminalReason,
    text,
    plan,
    output,
    refusals,
    usage,
  };
}

export function resultBeforeStart(terminalCode: TerminalCode, terminalReason: string) {
  return {
    type: "result",
    runId: null,
    sessionId: null,
    status: STATUS_OF[terminalCode],
    terminalCode,
    terminalReason,
    text: "",
    plan: null,
    output: null,
    refusals: [],
    usage: NO_USAGE,
  };
}

export function failureResult(error: unknown) {
  const code =
    error instanceof XagentError ? error.code : error instanceof CommanderError ? "invalid_request" : "internal";
  return resultBeforeStart(code === "storage" || code === "internal" ? code : "invalid_request", messageOf(error));
}
