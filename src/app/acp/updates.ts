/** A session's events as the editor's updates, the same whether they are live or replayed. */

import { relative, resolve } from "node:path";
import type { PlanEntry, SessionUpdate, ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import { isForJob } from "../../protocol/decisions.ts";
import type { Notice, RunEvent } from "../../protocol/events.ts";
import type { CallDisplay, ChecklistItem, SessionEntry } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { describeCheck } from "../../ui/check-state.ts";
import { callSummary, displayOf } from "../../ui/conversation-words.ts";
import { eventsOf } from "../../ui/paging.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { codeBlock, showDiff, textBlock } from "./content.ts";

/** Each update replaces a call's whole content, so only the end of its output is sent while it runs. */
const LIVE_OUTPUT_CHARS = 8_000;

const CHUNKS = {
  text: "agent_message_chunk",
  reasoning: "agent_thought_chunk",
  steering: "user_message_chunk",
} as const;

const chunkOf = ({ kind, messageId, text }: RunEvent<"message.delta" | "message.completed">): SessionUpdate => ({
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
        return { sessionUpdate: "tool_call", status: "in_progress", ...toolCallOf(event.callId, event, this.cwd) };
      case "tool.output": {
        const tail = ((this.#liveOutput.get(event.callId) ?? "") + event.text).slice(-LIVE_OUTPUT_CHARS);
        this.#liveOutput.set(event.callId, tail);
        return updateCall(event.callId, { content: [codeBlock(plain(tail.toWellFormed()))] });
      }
      case "tool.completed":
        this.#liveOutput.delete(event.callId);
        return updateCall(event.callId, describeResult(event, this.cwd));
      case "tool.refused":
        return updateCall(event.callId, { status: "failed", content: [codeBlock(event.reason)] });
      case "decision.resolved":
        if (isForJob(event.decision))
          return updateCall(event.decision.decisionId, {
            status: event.outcome === "allowed" ? "completed" : "failed",
          });
        // A command goes on when its connection is refused.
        if (event.outcome !== "allowed" && !(event.outcome === "denied" && "waiting" in event.decision))
          return undefined;
        return updateCall(event.decision.callId, { status: "in_progress" });
      case "checklist.updated":
        return { sessionUpdate: "plan", entries: event.items.map(planEntry) };
      case "usage.updated":
        return this.#usage(event);
      default:
        return undefined;
    }
  }

  /** An event counts its own run, and the editor wants the cost of the whole session. */
  #usage(event: RunEvent<"usage.updated">): SessionUpdate | undefined {
    const { runId, parentRunId, usage, contextTokens, contextWindow } = event;
    if (usage.costUsd !== null) this.#costByRun.set(runId, usage.costUsd);
    if (contextTokens === null || parentRunId) return undefined;
    const amount = this.#costByRun.values().reduce((sum, cost) => sum + cost, 0);
    const cost = usage.costUsd === null ? null : { amount, currency: "USD" };
    return { sessionUpdate: "usage_update", used: contextTokens, size: contextWindow, cost };
  }
}

const TITLE_COLUMNS = 160;

const Change = z.object({ diff: z.string().min(1), changes: z.array(z.object({ path: z.string() })) });

type StartedCall = Pick<RunEvent<"tool.started">, "tool" | "args" | "display">;

export function toolCallOf(toolCallId: string, call: StartedCall, cwd: string): ToolCall {
  const { kind, paths = [], line } = displayOf(call);
  return {
    toolCallId,
    name: call.tool,
    title: plainLine(callSummary(call), TITLE_COLUMNS),
    kind: kind === "question" || kind === "status" ? "other" : kind,
    // Only the tools know what `~` stands for.
    locations: paths.filter((path) => !path.startsWith("~")).map((path) => ({ path: resolve(cwd, path), line })),
    rawInput: call.args,
  };
}

const updateCall = (toolCallId: string, fields: Partial<ToolCallUpdate>) =>
  ({ sessionUpdate: "tool_call_update", toolCallId, ...fields }) as const;

function describeResult({ tool, isError, text, details }: RunEvent<"tool.completed">, cwd: string) {
  const status = isError ? ("failed" as const) : ("completed" as const);
  const change = Change.safeParse(details).data;
  if (!change || isError) return { status, content: [codeBlock(plain(text))] };
  const paths = change.changes.map(({ path }) => resolve(cwd, path));
  return { status, title: changeTitle(tool, paths, cwd), ...showDiff(change.diff, paths, cwd) };
}

/** Names the files that really change. A path in the arguments may be a link. */
export const changeTitle = (tool: string, paths: string[], cwd: string) =>
  plainLine(`${tool} ${[...new Set(paths)].map((path) => relative(cwd, path)).join(", ")}`, TITLE_COLUMNS);

/** What the person should hear of an event, beyond its update. */
export function noticeOf(event: RunEvent): Pick<Notice, "level" | "text"> | undefined {
  switch (event.type) {
    case "notice": {
      // ACP has no way to take back text that was streamed.
      const discarded = event.discardedMessageIds?.length ? "The unfinished reply above is discarded. " : "";
      return { level: event.level, text: discarded + event.text };
    }
    case "run.started":
      return event.slice > 1 ? { level: "info", text: `Slice ${event.slice} begins, with a new budget.` } : undefined;
    case "check.completed": {
      const { text, isClean } = describeCheck(event);
      return { level: isClean ? "info" : "warning", text };
    }
    case "compaction":
      return { level: "info", text: "The earlier history was summarised to make room." };
    case "fast_mode.disabled":
      return { level: "warning", text: "The provider rejected fast mode, so it is now off." };
    default:
      return undefined;
  }
}

/** Pieces of what a later event gives whole. */
const ONLY_LIVE: RunEvent["type"][] = ["message.delta", "tool.output"];

/** Replays a stored conversation. The branch says which runs belong to it, and their events have the diffs. */
export async function* history(client: Client, entries: SessionEntry[], updates: Updates) {
  const told = new Set<string>();
  for (const { kind, entryId, runId, text } of entries) {
    if (kind === "request") {
      yield { sessionUpdate: "user_message_chunk", messageId: `request_${entryId}`, content: textBlock(text) } as const;
    }
    if (runId === null || told.has(runId)) continue;
    told.add(runId);
    for await (const event of eventsOf(client, runId)) {
      if (ONLY_LIVE.includes(event.type)) continue;
      const update = event.type === "message.completed" ? chunkOf(event) : updates.of(event);
      if (update) yield update;
    }
  }
}
