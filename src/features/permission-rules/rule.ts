import type { JsonObject } from "../../protocol/run-config.ts";

/** A deny or ask rule, from either agent's files. Allow rules are never read, so a rule can only narrow. */
export interface Rule {
  decision: "deny" | "ask";
  /** As it is written. */
  text: string;
  /** Its author's reason. */
  why?: string | undefined;
  /** For a rule on paths, which the sandbox holds too. The globs are absolute. `except` are files that it leaves out. */
  paths?: { access: "read" | "edit"; globs: string[]; except: string[] };
  matches(call: CallFacts): boolean;
}

/** What rules look at in a tool call. */
export interface CallFacts {
  /** The tool's names, Claude Code's and xagent's. */
  names: string[];
  input: JsonObject;
  /** Real paths, and the path as it was typed, which may be a link. */
  reads: string[];
  writes: string[];
  host?: string | undefined;
  script?: { text: string; commands: string[][] } | undefined;
}

export interface ParsedRules {
  rules: Rule[];
  /** What was not understood, and what was done about it. */
  problems: string[];
}
