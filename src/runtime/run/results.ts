/** A call's one result goes into the transcript and out as an event in the same transaction. */

import { refusalText } from "../../agent/prompt/notes.ts";
import { cutEnd, cutMiddle } from "../../lib/text.ts";
import type { Call } from "../../protocol/conversation.ts";
import type { Refusal } from "../../protocol/records.ts";
import type { CallContext, ToolOutput } from "../tool.ts";
import type { Run } from "./run.ts";

const MAX_REASON_CHARS = 2_000;
/** Tools cut their own output, and then add a line on how to go on. */
const FOOTER_CHARS = 1_000;

export function resultText({ run, maxChars }: CallContext, output: ToolOutput): string {
  const masked = run.services.redactor.maskOwn(output.text);
  return /\S/.test(masked) ? cutMiddle(masked, maxChars + FOOTER_CHARS).toWellFormed() : "(no output)";
}

export function recordOutput(context: CallContext, tool: string, output: ToolOutput) {
  const { run, callId } = context;
  const { images = [], isError = false, details = {} } = output;
  const text = resultText(context, output);
  run.record(() => {
    run.transcript.append({ kind: "result", callId, tool, text, images, isError, details });
    run.emit({ type: "tool.completed", callId, tool, isError, text, details });
    output.inSameTransaction?.();
  });
}

export function recordRefusal(run: Run, { callId, tool }: Call, refusal: Refusal) {
  const { redactor } = run.services;
  const text = refusalText({ ...refusal, reason: cutMiddle(redactor.maskOwn(refusal.reason), run.window.resultChars) });
  const reason = cutEnd(redactor.redact(refusal.reason), MAX_REASON_CHARS);
  run.record(() => {
    const result = { callId, tool, text: text.toWellFormed(), images: [], isError: true };
    run.transcript.append({ kind: "result", ...result, refusal: { ...refusal, reason } });
    run.emit({ type: "tool.refused", callId, tool, ...refusal, reason });
  });
}
