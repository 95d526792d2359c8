/** How an editor shows a call: first from its description, then from its result. */

import { relative, resolve } from "node:path";
import type { ToolCall, ToolCallUpdate } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { RunEvent } from "../../protocol/events.ts";
import { callSummary, displayOf } from "../../ui/conversation-words.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { codeBlock } from "./content.ts";
import { showDiff } from "./diffs.ts";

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

export function describeResult(
  { callId, tool, isError, text, details }: RunEvent<"tool.completed">,
  cwd: string,
): ToolCallUpdate {
  const ended = { toolCallId: callId, status: isError ? ("failed" as const) : ("completed" as const) };
  const change = Change.safeParse(details).data;
  if (!change || isError) return { ...ended, content: [codeBlock(plain(text))] };
  const paths = change.changes.map(({ path }) => resolve(cwd, path));
  return { ...ended, title: changeTitle(tool, paths, cwd), ...showDiff(change.diff, paths, cwd) };
}

/** Names the files that really change. A path in the arguments may be a link. */
export const changeTitle = (tool: string, paths: string[], cwd: string) =>
  plainLine(`${tool} ${[...new Set(paths)].map((path) => relative(cwd, path)).join(", ")}`, TITLE_COLUMNS);
