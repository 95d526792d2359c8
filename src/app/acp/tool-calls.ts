/** How an editor shows a call: first from its arguments, then from its result. */
import { relative, resolve } from "node:path";
import type { ToolCall, ToolCallUpdate, ToolKind } from "@agentclientprotocol/sdk";
import * as z from "zod";
import type { RunEvent } from "../../protocol/events.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { callSummary } from "../../ui/words.ts";
import { codeBlock } from "./content.ts";
import { showDiff } from "./diffs.ts";

const TITLE_COLUMNS = 160;

/** The kind picks an icon and a layout. Any other tool is of the kind `other`. */
const KINDS = new Map<string, ToolKind>([
  ["read", "read"],
  ["ls", "read"],
  ["grep", "search"],
  ["find", "search"],
  ["write", "edit"],
  ["edit", "edit"],
  ["apply_patch", "edit"],
  ["bash", "execute"],
  ["job", "execute"],
  ["web_fetch", "fetch"],
  ["web_search", "fetch"],
]);

/** The arguments are the model's, and have not been checked yet. Only the tools know what `~` stands for. */
const Place = z.object({ path: z.string().regex(/^[^~]/), offset: z.int().min(1).optional().catch(undefined) });

const Change = z.object({ diff: z.string().min(1), changes: z.array(z.object({ path: z.string() })) });

export function toolCallOf(toolCallId: string, tool: string, args: unknown, cwd: string): ToolCall {
  const place = Place.safeParse(args).data;
  return {
    toolCallId,
    name: tool,
    title: plainLine(callSummary(tool, args), TITLE_COLUMNS),
    kind: KINDS.get(tool) ?? "other",
    locations: place ? [{ path: resolve(cwd, place.path), line: place.offset }] : [],
    rawInput: args,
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

/** Names the files that really change. A patch's arguments do not list them, and a path may be a link. */
export const changeTitle = (tool: string, paths: string[], cwd: string) =>
  plainLine(`${tool} ${[...new Set(paths)].map((path) => relative(cwd, path)).join(", ")}`, TITLE_COLUMNS);
