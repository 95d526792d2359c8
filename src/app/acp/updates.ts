/** A session's events as the editor's updates, the same whether they are live or replayed. */

import type { PlanEntry, SessionUpdate } from "@agentclientprotocol/sdk";
import { isForJob } from "../../protocol/decisions.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { CallDisplay, ChecklistItem } from "../../protocol/records.ts";
import { plain } from "../../ui/plain.ts";
import { codeBlock, textBlock } from "./content.ts";
import { describeResult, toolCallOf } from "./tool-calls.ts";

/** Each update replaces a call's whole content, so only the end of its output is sent while it runs. */
const LIVE_OUTPUT_CHARS = 8_000;

const CHUNKS = {
  text: "agent_message_chunk",
  reasoning: "agent_thought_chunk",
  steering: "user_message_chunk",
} as const;

export const chunkOf = ({ kind, messageId, text }: RunEvent<"message.delta" | "message.completed">): SessionUpdate => ({
  sessionUpdate: CHUNKS[kind],
  messageId,
  content: textBlock(text),
});

const planEntry = ({ text, status }: ChecklistItem): PlanEntry => ({
  content: text,
  priority: "medium",
  status: status === "done" ? "completed" : status,
});

export class Updates {
  /** Where the latest run works. Its paths are relative to it. */
  cwd = "/";
  /** By call id. A job may ask for an approval long after its call has ended, so they are all kept. */
  readonly displays = new Map<string, CallDisplay | undefined>();
  readonly #liveOutput = new Map<string, string>();
  readonly #costByRun = new Map<string, number>();

  of(event: RunEvent): SessionUpdate | undefined {
    if (event.type === "tool.started") this.displays.set(event.callId, event.display);
    // The editor shows the result of such a call as its plan or its title.
    if ("tool" in event && this.displays.get(event.callId)?.kind === "status") return undefined;
    // Of a subagent, the calls are shown. Its words and its checklist are for its parent.
    if (event.parentRunId && /^(message|checklist)\./.test(event.type)) return undefined;
    switch (event.type) {
      case "run.started":
        this.cwd = event.pins.workingDirectory;
        return undefined;
      case "message.delta":
        return chunkOf(event);
      case "message.completed":
        return event.kind === "steering" ? chunkOf(event) : undefined;
      case "tool.started":
        return {
          sessionUpdate: "tool_call",
          status: "in_progress",
          ...toolCallOf(event.callId, event, this.cwd),
        };
      case "tool.output": {
        const tail = ((this.#liveOutput.get(event.callId) ?? "") + event.text).slice(-LIVE_OUTPUT_CHARS);
        this.#liveOutput.set(event.callId, tail);
        return {
          sessionUpdate: "tool_call_update",
          toolCallId: event.callId,
          content: [codeBlock(plain(tail.toWellFormed()))],
        };
      }
      case "tool.completed":
        this.#liveOutput.delete(event.callId);
        return { sessionUpdate: "tool_call_update", ...describeResult(event, this.cwd) };
      case "tool.refused":
        return {
          sessionUpdate: "tool_call_update",
          toolCallId: event.callId,
          status: "failed",
          content: [codeBlock(event.reason)],
        };
      case "decision.resolved":
        if (isForJob(event.decision)) {
          const status = event.outcome === "allowed" ? "completed" : "failed";
          return { sessionUpdate: "tool_call_update", toolCallId: event.decision.decisionId, status };
        }
        // A command goes on when its connection is refused.
        if (event.outcome !== "allowed" && !(event.outcome === "denied" && "waiting" in event.decision))
          return undefined;
        return { sessionUpdate: "tool_call_update", toolCallId: event.decision.callId, status: "in_progress" };
      case "checklist.updated":
        return { sessionUpdate: "plan", entries: event.items.map(planEntry) };
      case "usage.updated":
        return this.#usage(event);
      default:
        return undefined;
    }
  }

  /** An event counts its own run, and the editor wants the cost of the whole session. */
  #usage({
    runId,
    parentRunId,
    usage,
    contextTokens,
    contextWindow,
  }: RunEvent<"usage.updated">): SessionUpdate | undefined {
    if (usage.costUsd !== null) this.#costByRun.set(runId, usage.costUsd);
    if (contextTokens === null || parentRunId) return undefined;
    const amount = this.#costByRun.values().reduce((sum, cost) => sum + cost, 0);
    const cost = usage.costUsd === null ? null : { amount, currency: "USD" };
    return { sessionUpdate: "usage_update", used: contextTokens, size: contextWindow, cost };
  }
}
