/**
 * The commands that xagent itself has. A bare name is reserved, and one with a colon claims its prefix as a plugin
 * would. What each does is in the file of its name in surfaces/terminal/commands/, which a test checks.
 */
import type { Route } from "./routes.ts";

interface BuiltInCommand {
  description: string;
  args?: string;
  /** They work, but are never listed, completed or suggested. */
  aliases?: string[];
  /** The feature that it belongs to, and is turned off with. */
  feature?: string;
}

/** This is the order of help, of completion and of the browser's tabs. */
const TABLE: Record<string, BuiltInCommand> = {
  help: { description: "Commands and keys" },
  new: { aliases: ["clear"], description: "Start a new session" },
  resume: { args: "[session-id]", description: "Go back to an earlier session" },
  rename: { args: "<name>", description: "Name this session" },
  "add-dir": { args: "<dir>", description: "Make another folder part of the work" },
  model: { args: "[provider/id]", description: "Choose the model" },
  effort: { args: "[level]", description: "Set how hard the model thinks" },
  fast: { args: "[on|off]", description: "Ask for fast mode, which may cost more" },
  plan: { args: "[request]", description: "Switch plan mode, or plan a request" },
  continue: { description: "Go on from a run that stopped" },
  compact: { args: "[focus]", description: "Summarise older history to make room" },
  btw: { args: "<question>", description: "Ask on the side, without entering the conversation" },
  history: { aliases: ["tree"], description: "Go back, branch or fork" },
  context: { description: "What fills the model's window" },
  usage: { aliases: ["cost"], description: "Tokens and cost of this session" },
  diff: { args: "[run-id]", description: "What the last run changed" },
  undo: { args: "[run-id] [paths]", description: "Put back what the last run changed" },
  redo: { args: "[run-id] [paths]", description: "Reverse an undo" },
  worktree: { aliases: ["worktrees"], args: "[name]", description: "Work in a git worktree, or merge one" },
  trajectory: { args: "[run-id]", description: "Runs and their events" },
  subagents: { description: "Read a subagent's transcript" },
  agents: { description: "Profiles for subagents" },
  skills: { description: "Skills, and where each comes from" },
  plugins: { description: "Plugins and optional features" },
  mcp: { feature: "mcp", aliases: ["connections"], description: "MCP servers" },
  trust: { description: "What a project or a plugin may start" },
  "wiki:": { feature: "wiki", description: "Notes that last across sessions" },
  "variant:": { feature: "variants", description: "Variants and their versions" },
  "annotate:": { feature: "browser", args: "[url]", description: "Point at a page in a browser, and leave notes" },
  "annotate:list": { feature: "browser", description: "Edit, drop and send page notes" },
  permissions: { description: "Remembered approvals, and Full Permission" },
  doctor: { description: "Check the set-up and prove the sandbox" },
  "remote-control": {
    feature: "remote",
    aliases: ["rc"],
    args: "[off|tailscale|lan|address]",
    description: "Go on from a phone, paired by QR code",
  },
  init: { args: "[wishes]", description: "Have the model write or improve AGENTS.md" },
  copy: { description: "Copy the last answer" },
  export: { args: "[file]", description: "Save the session as .md, .html or .jsonl" },
  login: { args: "[provider]", description: "Store a provider's key" },
  logout: { description: "Delete a stored key" },
  quit: { aliases: ["exit"], description: "Leave" },
};

export const BUILT_IN_COMMANDS = Object.entries(TABLE).map(([name, command]) => ({ name, ...command }));

export const builtInRoute = ({ name, description, args, feature }: (typeof BUILT_IN_COMMANDS)[number]): Route => ({
  name,
  description,
  args: args ?? null,
  kind: "built-in",
  source: feature ?? "built-in",
  path: null,
});

/** Every spelling of a bare command, with the name that it stands for. People also type one as a plugin's would be. */
export const RESERVED_NAMES = new Map<string, string>(
  BUILT_IN_COMMANDS.filter(({ name }) => !name.includes(":")).flatMap(({ name, aliases = [] }) =>
    [name, ...aliases, `${name}:${name}`, `plugin:${name}`].map((spelling) => [spelling, name]),
  ),
);

export const RESERVED_PREFIXES = ["skill", "plugin"];
