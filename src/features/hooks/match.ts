/** Chooses the hooks for an event or a tool call, by their matchers and `if` rules. */

import { join, relative } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { realPath } from "../../lib/paths.ts";
import { includesInOrder } from "../../lib/text.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import type { CallView } from "../permission-rules/index.ts";
import type { Hook, HookEvent } from "./load.ts";

/** A hook to run, and the fields that its event adds to its input. */
export interface Invocation {
  hook: Hook;
  fields: JsonObject;
}

/** An event with no `subject` has nothing to match, and runs all its hooks. */
export function matchEvent(hooks: Hook[], event: HookEvent, fields: JsonObject, subject?: string): Invocation[] {
  const matching = hooks.filter((hook) => hook.event === event && (subject === undefined || hook.matches(subject)));
  return withoutRepeats(matching.map((hook) => ({ hook, fields })));
}

export function matchCall(
  hooks: Hook[],
  event: HookEvent,
  call: Pick<ToolCall, "tool" | "callId">,
  { names, input }: CallView,
  root: string,
  more = {},
): Invocation[] {
  const fields = { tool_input: input, tool_use_id: call.callId, xagent_tool: call.tool, ...more };
  const invocations = hooks.flatMap((hook) => {
    const name =
      hook.event === event &&
      (names.find((name) => plainNames(hook.matcher)?.includes(name)) ?? names.find(hook.matches));
    const applies = name && (hook.if === undefined || ruleHolds(hook.if, names, input, root));
    return applies ? { hook, fields: { tool_name: name, ...fields } } : [];
  });
  return withoutRepeats(invocations);
}

/** A command that a file gives under two matchers runs once. */
function withoutRepeats(invocations: Invocation[]): Invocation[] {
  const keyOf = ({ origin, command, args, async, unconfined }: Hook) =>
    JSON.stringify([origin.path, command, args, async, unconfined]);
  return [...new Map(invocations.map((invocation) => [keyOf(invocation.hook), invocation])).values()];
}

/** The names in a matcher that is only names, with `|` or `,` between them. */
export const plainNames = (matcher: string) =>
  /^[\w\s|,-]+$/.test(matcher) ? matcher.split(/[|,]/).flatMap((name) => name.trim() || []) : undefined;

/** Plain names match whole, in any letter case: `BASH` must not turn a guard off. Anything else is a regular expression. */
export function compileMatcher(matcher: string): (name: string) => boolean {
  if (matcher === "" || matcher === "*") return () => true;
  const names = plainNames(matcher.toLowerCase());
  if (names) return (name) => names.includes(name.toLowerCase());
  try {
    const pattern = new RegExp(matcher);
    return (name) => pattern.test(name);
  } catch (error) {
    throw new Error(`The matcher ${matcher} is not valid (${messageOf(error)}). Correct it.`);
  }
}

const RULE = /^(?<tool>[^()]+)(?:\((?<pattern>.*)\))?$/s;

/** A hook's `if`, such as `Bash(git push *)` or `Edit(*.ts)`. A rule that cannot be checked is true, so that a guard runs. */
export function ruleHolds(rule: string, names: string[], input: Record<string, unknown>, root: string): boolean {
  const { tool, pattern } = RULE.exec(rule.trim())?.groups ?? {};
  if (tool !== undefined && !names.some((name) => namesTool(tool.trim(), name))) return false;
  if (!pattern) return true;
  const { command, file_path: path } = input;
  // Anywhere in the text, since a command may follow `&&`, a variable or `$(`.
  if (typeof command === "string") return includesInOrder(command.replace(/\s+/g, " "), pattern.split(/[: ]?\*/));
  return typeof path !== "string" || coversPath(pattern, path, root);
}

/** `mcp__db` and `mcp__db__*` both name every tool of that server. */
const namesTool = (rule: string, name: string) => new Bun.Glob(rule).match(name) || name.startsWith(`${rule}__`);

/** As in .gitignore, but `//` is the file system's root and `~/` the person's home. A folder covers all that is in it. */
function coversPath(pattern: string, path: string, root: string): boolean {
  const [, anchor = "", rest = ""] = /^(\/\/|~\/|\.?\/)?(.*?)\/?$/s.exec(pattern) ?? [];
  const base = anchor === "//" ? "/" : anchor === "~/" ? realPath("~") : root;
  const glob = anchor || rest.includes("/") ? rest : `**/${rest}`;
  return [glob, join(glob, "**")].some((one) => new Bun.Glob(one).match(relative(base, path)));
}
