/** What other agents call the tools. */

import { foldKey } from "../../../lib/frontmatter.ts";
import { withinOneEdit } from "../../../lib/text.ts";
import { READING_TOOLS, WEB_TOOLS } from "./built-in.ts";

/** Each row: our tools, and the names that stand for all of them. */
const ALIASES: [tools: string[], names: string][] = [
  [["read"], "view read_file read_many_files"],
  [["ls"], "list list_dir list_directory"],
  [["grep"], "grep_search search_file_content"],
  [["find"], "glob file_search"],
  [["grep", "find"], "search"],
  [["write"], "create create_file write_file"],
  [["edit"], "MultiEdit patch replace edit_file editFiles str_replace"],
  [["apply_patch"], ""],
  [["bash", "job"], "bash shell execute terminal run_shell_command run_terminal_cmd runCommands"],
  [["job"], "BashOutput KillBash KillShell TaskOutput TaskStop"],
  [["web_fetch"], "fetch FetchUrl"],
  [["web_search"], "google_web_search"],
  [WEB_TOOLS, "web"],
  [["checklist_write"], "TodoWrite todo todos write_todos update_plan TaskCreate TaskUpdate"],
  [["spawn_subagent", "wait_subagents"], "Task Agent subagent"],
  [["ask_user"], "AskUserQuestion question"],
  [["skill"], ""],
  [["finish"], ""],
  [["session_name"], ""],
  [["history"], ""],
  [["wiki"], ""],
  [["browser"], ""],
  [["annotation_mark"], ""],
];

/** Not among the known tools, which are what is left when a profile denies a server's or a host's tool. */
const ADDED: typeof ALIASES = [
  [["mcp_search"], ""],
  [["mcp_call"], ""],
  [["mcp_search", "mcp_call"], "mcp"],
  [["computer_screenshot"], ""],
];

/** Each is a part of one of ours: denying it takes that whole tool away, and allowing it gives nothing. */
const PARTS = new Map([
  [foldKey("ListMcpResourcesTool"), ["mcp_search"]],
  [foldKey("ReadMcpResourceTool"), ["mcp_call"]],
]);
export const toolsHolding = (name: string) => PARTS.get(foldKey(name)) ?? [];

/** Known elsewhere, with nothing like them here: denying one takes nothing away, and allowing one gives nothing. */
const FOREIGN = `NotebookRead NotebookEdit TodoRead TaskGet TaskList EnterPlanMode ExitPlanMode SlashCommand LSP
  SendMessage RemoteTrigger CronCreate CronDelete CronList TeamCreate TeamDelete EnterWorktree ExitWorktree ToolSearch
  codesearch doom_loop`;

export const KNOWN_TOOLS = [...new Set(ALIASES.flatMap(([tools]) => tools))];
export const READ_ONLY_TOOLS = [...READING_TOOLS, ...WEB_TOOLS];

const spell = (tools: string[], names: string) =>
  (names.match(/\S+/g) ?? []).map((name) => [foldKey(name), tools] as const);
const TOOLS_BY_NAME = new Map([
  ...[...KNOWN_TOOLS, ...ADDED.flatMap(([tools]) => tools)].flatMap((tool) => spell([tool], tool)),
  ...[...ALIASES, ...ADDED].flatMap(([tools, names]) => spell(tools, names)),
  ...spell([], [FOREIGN, ...PARTS.keys()].join(" ")),
]);

/** Undefined for a name that is not known, and for anything but a bare name: `!Bash` is not `Bash`. */
export const toolsNamed = (name: string) =>
  /^[a-z][\w -]*$/i.test(name) ? TOOLS_BY_NAME.get(foldKey(name)) : undefined;

/** The tools that a pattern such as `web*`, or a misspelt name, could mean. */
export function toolsResembling(written: string): string[] {
  const parts = written.split("*").map(foldKey);
  const resembles = (name: string) =>
    parts.length > 1 ? parts.every((part) => name.includes(part)) : withinOneEdit(parts.join(""), name);
  return [...TOOLS_BY_NAME].flatMap(([name, tools]) => (resembles(name) ? tools : []));
}

/** Other agents' rules for editing cover writing too, and a search shows what a read would. */
const DENIED_WITH: Record<string, string[]> = {
  edit: ["apply_patch", "write"],
  apply_patch: ["edit", "write"],
  read: ["grep"],
};
export const withEquivalents = (tools: string[]) => tools.flatMap((tool) => [tool, ...(DENIED_WITH[tool] ?? [])]);
