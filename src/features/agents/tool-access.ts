/** Works out which tools a profile may use, from their names here or in other agents. */

import { foldKey } from "../../lib/frontmatter.ts";
import { withinOneEdit } from "../../lib/text.ts";
import { READ_ONLY_TOOLS, READING_TOOLS, WEB_TOOLS } from "./built-in.ts";

const overlap = (had: string[] | null, list: string[]) => [
  ...(had ? new Set(had).intersection(new Set(list)) : new Set(list)),
];

/** What a profile may use. It starts as all that the parent has, and every operation can only take away. */
export class ToolAccess {
  #tools: string[] | null = null;
  #plugins: string[] | null = null;
  readonly #denied = new Set<string>();
  readonly warnings = new Set<string>();

  /** A name that is not understood stays as written, so that it can match only a tool of exactly that name. */
  allowOnly(names: string[]) {
    const tools = names.flatMap((name) => {
      const known = toolsNamed(name.replace(/\(\*\)$/, ""));
      if (known?.length) return known;
      const why = name.includes("(") ? "allows nothing: a tool cannot be allowed in part" : "is not a built-in tool";
      this.warnings.add(`"${name}" ${why}.`);
      return [name];
    });
    this.#tools = overlap(this.#tools, tools);
  }

  allowPlugins(names: string[]) {
    this.#plugins = overlap(this.#plugins, names);
  }

  readOnly(why?: string) {
    this.#tools = overlap(this.#tools, READ_ONLY_TOOLS);
    if (why) this.warnings.add(`It can only read, because ${why}.`);
  }

  deny(written: string) {
    const name = written.replace(/\(.*/s, "").trim();
    if (name !== written) this.warnings.add(`"${written}" takes all of ${name} away: a tool cannot be denied in part.`);
    const known = toolsNamed(name);
    for (const tool of withEquivalents([...(known ?? toolsResembling(name)), ...toolsHolding(name)]))
      this.#denied.add(tool);
    if (known) return;

    // A server's or a pattern's tools cannot be listed here, and any other name could be another agent's for the shell.
    const isAddedTool = /^mcp[_:-]\S+$|^[\w.-]*\*$/i.test(name);
    this.#denied.add(name);
    this.#tools = overlap(this.#tools, isAddedTool ? KNOWN_TOOLS : READING_TOOLS);
    this.warnings.add(
      isAddedTool
        ? `"${name}" is denied, so only built-in tools are left.`
        : `It can at most read files, because "${name}" is denied and is no known tool. Correct the name, or remove it.`,
    );
  }

  result() {
    const tools = this.#tools?.filter((tool) => !this.#denied.has(tool)) ?? null;
    return { tools, disallowedTools: [...this.#denied], plugins: this.#plugins };
  }
}

// What other agents call the tools.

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
];

/** No other agent has another name for these. */
const WITHOUT_ALIASES = ["skill", "finish", "session_name", "history", "wiki", "browser", "annotation_mark"];

/** Not among the known tools, which are what is left when a profile denies a server's or a host's tool. */
const ADDED = ["mcp_search", "mcp_call", "computer_screenshot"];

/** Each is a part of one of ours: denying it takes that whole tool away, and allowing it gives nothing. */
const PARTS = new Map([
  [foldKey("ListMcpResourcesTool"), ["mcp_search"]],
  [foldKey("ReadMcpResourceTool"), ["mcp_call"]],
]);
const toolsHolding = (name: string) => PARTS.get(foldKey(name)) ?? [];

/** Known elsewhere, with nothing like them here: denying one takes nothing away, and allowing one gives nothing. */
const FOREIGN = `NotebookRead NotebookEdit TodoRead TaskGet TaskList EnterPlanMode ExitPlanMode SlashCommand LSP
  SendMessage RemoteTrigger CronCreate CronDelete CronList TeamCreate TeamDelete EnterWorktree ExitWorktree ToolSearch
  codesearch doom_loop`;

const KNOWN_TOOLS = [...new Set(ALIASES.flatMap(([tools]) => tools)), ...WITHOUT_ALIASES];

const byFoldedName = (tools: string[], names: string) =>
  (names.match(/\S+/g) ?? []).map((name) => [foldKey(name), tools] as const);
const TOOLS_BY_NAME = new Map([
  ...[...KNOWN_TOOLS, ...ADDED].flatMap((tool) => byFoldedName([tool], tool)),
  ...ALIASES.flatMap(([tools, names]) => byFoldedName(tools, names)),
  ...byFoldedName(["mcp_search", "mcp_call"], "mcp"),
  ...byFoldedName([], [FOREIGN, ...PARTS.keys()].join(" ")),
]);

/** Undefined for a name that is not known, and for anything but a bare name: `!Bash` is not `Bash`. */
export const toolsNamed = (name: string) =>
  /^[a-z][\w -]*$/i.test(name) ? TOOLS_BY_NAME.get(foldKey(name)) : undefined;

/** The tools that a pattern such as `web*`, or a misspelt name, could mean. */
function toolsResembling(written: string): string[] {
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
const withEquivalents = (tools: string[]) => tools.flatMap((tool) => [tool, ...(DENIED_WITH[tool] ?? [])]);
