import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { RunRecord } from "../../protocol/records.ts";
import { findRun } from "../../runtime/liveness.ts";
import type { Services } from "../../runtime/services.ts";

export const SideQuestion = z.object({
  ...RunRecord.pick({ runId: true, status: true, terminalCode: true, terminalReason: true, usage: true }).shape,
  question: z.string(),
  answer: z.string().describe("As far as it has come."),
  revision: z.int(),
});

export function stateOf(services: Services, runId: string): z.infer<typeof SideQuestion> {
  const { kind, goal, status, terminalCode, terminalReason, usage } = findRun(services, runId);
  if (kind !== "side_question") {
    throw new XagentError("invalid_request", `${runId} is not a side question. Use the runs methods for it.`);
  }
  const events = services.store.events.ofRun(runId, 0, -1);
  const messages = new Map<string, string>();
  for (const event of events) {
    if (event.type === "notice") for (const id of event.discardedMessageIds ?? []) messages.delete(id);
    if (event.type !== "message.delta" && event.type !== "message.completed") continue;
    const before = event.type === "message.delta" ? (messages.get(event.messageId) ?? "") : "";
    if (event.kind === "text") messages.set(event.messageId, before + event.text);
  }
  const answer = [...messages.values()].join("\n\n");
  return { runId, status, terminalCode, terminalReason, usage, question: goal, answer, revision: events.length };
}
