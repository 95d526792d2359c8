/** What a hook's exit code and output mean. */
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { tryParseJson, whyTooLarge } from "../../lib/json.ts";
import { JsonObject } from "../../protocol/run-config.ts";

export interface HookAnswer {
  /** Why it gave no usable answer. */
  failure?: string | undefined;
  /** Why it blocks the call, the message or the stop. */
  block?: string | undefined;
  /** Why it requires the person's approval. */
  ask?: string | undefined;
  /** Why it ends the run. */
  halt?: string | undefined;
  /** For the model. */
  context?: string | undefined;
  /** For the person. */
  message?: string | undefined;
  /** Output that is not JSON. */
  plain?: string | undefined;
  updatedInput?: JsonObject | undefined;
}

const BLOCKING_EXIT = 2;
const NO_REASON = "It gave no reason.";

const text = z.string().nullish();

const Output = z.object({
  continue: z.boolean().nullish(),
  stopReason: text,
  systemMessage: text,
  decision: z.enum(["block", "deny", "approve", "allow"]).nullish(),
  reason: text,
  hookSpecificOutput: z
    .object({
      permissionDecision: z.enum(["allow", "deny", "ask"]).nullish(),
      permissionDecisionReason: text,
      additionalContext: text,
      updatedInput: JsonObject.nullish(),
    })
    .nullish(),
});

/** A hook may print this first, to say that nobody need wait for it. Its answer follows. */
const ASYNC_LINE = /^\{\s*"async"\s*:\s*true[^{}]*\}\s*/;

export function readAnswer(code: number, printed: string, stderr: string): HookAnswer {
  const stdout = printed.replace(ASYNC_LINE, "");
  if (code === BLOCKING_EXIT) return { block: stderr || readOutput(stdout).block || stdout || NO_REASON };
  if (code !== 0) return { failure: [`exit ${code}`, stderr].filter(Boolean).join(": ") };
  return readOutput(stdout);
}

function readOutput(stdout: string): HookAnswer {
  if (!stdout.startsWith("{")) return { plain: stdout };
  const json = tryParseJson(stdout);
  // It may have been a refusal with a quote in its reason.
  if (json === undefined) return { failure: "its output starts with { but is not valid JSON" };
  const tooLarge = whyTooLarge(json);
  if (tooLarge) return { failure: `its output is ${tooLarge}` };
  const { data, error } = Output.safeParse(json);
  if (error) return { failure: `its output is not understood: ${describeIssues(error)}` };

  const specific = data.hookSpecificOutput;
  const decisions = [specific?.permissionDecision, data.decision];
  const reason = specific?.permissionDecisionReason || data.reason || data.systemMessage || NO_REASON;
  return {
    block: decisions.includes("deny") || decisions.includes("block") ? reason : undefined,
    ask: decisions.includes("ask") ? reason : undefined,
    halt: data.continue === false ? data.stopReason || NO_REASON : undefined,
    context: specific?.additionalContext ?? undefined,
    message: data.systemMessage ?? undefined,
    updatedInput: specific?.updatedInput ?? undefined,
  };
}
