/** A tool call as Claude Code would name it, for the rules and hooks that were written for that. */

import { JsonObject } from "../../protocol/run-config.ts";
import type { ToolCall } from "../../runtime/tool.ts";

const CLAUDE_NAMES = new Map([
  ["bash", ["Bash"]],
  ["read", ["Read"]],
  ["write", ["Write"]],
  ["edit", ["Edit"]],
  ["apply_patch", ["Edit", "Write"]],
  ["ls", ["LS"]],
  ["grep", ["Grep"]],
  ["find", ["Glob"]],
  ["web_fetch", ["WebFetch"]],
  ["web_search", ["WebSearch"]],
  ["spawn_subagent", ["Task", "Agent"]],
  ["checklist_write", ["TodoWrite"]],
  ["ask_user", ["AskUserQuestion"]],
  ["skill", ["Skill"]],
]);

export const namesOf = (tool: string) => [...(CLAUDE_NAMES.get(tool) ?? []), tool];

/** Claude Code's tools that xagent has nothing for. To name one is no mistake. */
const OTHER_NAMES = `Artifact BashOutput Cd CronCreate CronDelete CronList EndConversation EnterPlanMode EnterWorktree
  ExitPlanMode ExitWorktree KillBash KillShell ListAgents ListMcpResourcesTool LSP Monitor MultiEdit NotebookEdit
  NotebookRead PowerShell PushNotification ReadMcpResourceTool RemoteTrigger ScheduleWakeup SendMessage SendUserFile
  SlashCommand TaskCreate TaskGet TaskList TaskOutput TaskStop TaskUpdate TodoRead ToolSearch Workflow`.split(/\s+/);

/** In any letter case. */
export const isClaudeTool = (name: string) =>
  [...CLAUDE_NAMES.values(), OTHER_NAMES].flat().some((known) => known.toLowerCase() === name.toLowerCase());

/** A call with the names and fields that hooks written for Claude Code look for, beside xagent's own. */
export interface CallView {
  /** A hook is given the first of these that it matches. */
  names: string[];
  input: JsonObject;
}

/** One for each file that the call writes, since a guard looks at one `file_path`. */
export function viewsOf({ tool, input, effect }: Pick<ToolCall, "tool" | "input" | "effect">): CallView[] {
  const args = JsonObject.safeParse(input).data ?? {};
  if (tool === "mcp_call" && typeof args.tool === "string") {
    const name = `mcp__${args.server}__${args.tool}`.replace(/[^\w-]/g, "_");
    return [{ names: [name, tool], input: JsonObject.safeParse(args.arguments).data ?? {} }];
  }
  const aliases = {
    ...(tool === "apply_patch" && { old_string: "", new_string: args.patch, content: args.patch }),
    ...(tool === "spawn_subagent" && {
      description: args.title,
      prompt: args.brief,
      subagent_type: args.agent ?? "general-purpose",
    }),
    ...(tool === "bash" && args.background === true && { run_in_background: true }),
    ...(tool === "bash" && args.scope === "outside" && { dangerouslyDisableSandbox: true }),
  };
  const view = (path?: string) => ({ names: namesOf(tool), input: { ...args, ...aliases, file_path: path } });
  return effect.writes?.length ? [...new Set(effect.writes)].map(view) : [view(effect.reads?.[0])];
}
