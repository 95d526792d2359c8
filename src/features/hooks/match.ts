/** Which events a hook is for. */
import { join, relative } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { realPath } from "../../lib/paths.ts";

/** Plain names, with `|` or `,` between them, match exactly. Anything else is a regular expression. */
export function compileMatcher(matcher: string): (name: string) => boolean {
  if (matcher === "" || matcher === "*") return () => true;
  const names = matcher.split(/[|,]/).map((name) => name.trim());
  if (/^[\w\s|,-]+$/.test(matcher)) return (name) => names.includes(name);
  try {
    const pattern = new RegExp(matcher);
    return (name) => pattern.test(name);
  } catch (error) {
    throw new Error(`The matcher ${matcher} is not valid (${messageOf(error)}). Correct it.`);
  }
}

const RULE = /^(?<tool>[^()]+)(?:\((?<pattern>.*)\))?$/s;

/** A hook's `if`, such as `Bash(git push *)` or `Edit(*.ts)`. What cannot be judged holds, so that a guard runs. */
export function ruleHolds(rule: string, names: string[], input: Record<string, unknown>, root: string): boolean {
  const { tool, pattern } = RULE.exec(rule.trim())?.groups ?? {};
  if (tool !== undefined && !names.some((name) => namesTool(tool.trim(), name))) return false;
  if (!pattern) return true;
  const { command, file_path: path } = input;
  if (typeof command === "string") return hasInOrder(command.replace(/\s+/g, " "), pattern.split(/[: ]?\*/));
  if (typeof path !== "string") return true;
  return coversPath(pattern, path, root);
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

/** Anywhere in the text, since a command may follow `&&`, a variable or `$(`. */
function hasInOrder(text: string, parts: string[]): boolean {
  let from = 0;
  return parts.every((part) => {
    const at = text.indexOf(part, from);
    from = at + part.length;
    return at >= 0;
  });
}
