/** A call under the names and fields that hooks written for Claude Code look for, beside xagent's own. */

import { JsonObject, type RunConfig } from "../../protocol/run-config.ts";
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

export interface Spelling {
  /** A hook is given the first of these that it matches. */
  names: string[];
  input: JsonObject;
}

/** One for each file that the call writes, since a guard looks at one `file_path`. */
export function spellingsOf({ tool, input, effect }: Pick<ToolCall, "tool" | "input" | "effect">): Spelling[] {
  const args = JsonObject.safeParse(input).data ?? {};
  if (tool === "mcp_call" && typeof args.tool === "string") {
    const name = `mcp__${args.server}__${args.tool}`.replace(/[^\w-]/g, "_");
    return [{ names: [name, tool], input: JsonObject.safeParse(args.arguments).data ?? {} }];
  }
  const aliases = {
    ...(tool === "apply_patch" && { old_string: "", new_string: args.patch, content: args.patch }),
    ...(tool === "spawn_subagent" && { description: args.title, prompt: args.brief, subagent_type: args.agent }),
  };
  const spell = (path?: string) => ({ names: namesOf(tool), input: { ...args, ...aliases, file_path: path } });
  return effect.writes?.length ? [...new Set(effect.writes)].map(spell) : [spell(effect.reads?.[0])];
}

const MODES = { ask: "default", auto: "acceptEdits", full: "bypassPermissions" };

export const permissionMode = ({ plan, permission }: RunConfig) => (plan ? "plan" : MODES[permission]);
