/** The shapes that a restriction's value takes. Each reader throws rather than guess. */
import type { Field } from "../../../lib/frontmatter.ts";
import { toolsNamed } from "./tool-names.ts";

export const unreadable = ({ key, line }: Field, fix: string) =>
  new Error(`"${key}" on line ${line} cannot be understood. ${fix}`);

export const isMap = (value: unknown): value is Record<string, unknown> =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const wordOf = (value: unknown) => (typeof value === "object" ? "" : String(value).trim().toLowerCase());

export function readSwitch(field: Field): boolean {
  if (/^(true|yes|on|1)$/.test(wordOf(field.value))) return true;
  if (/^(false|no|off|0)$/.test(wordOf(field.value))) return false;
  throw unreadable(field, "Write true or false.");
}

/** From a YAML list or a comma-separated string. */
export function readNames(field: Field): string[] {
  const items = field.value === null ? [] : [field.value].flat();
  if (!items.every((item) => typeof item === "string")) throw unreadable(field, "Write a list, such as [one, other].");
  // Joined first, since YAML also splits at the comma in [Bash(a, b)].
  const names = splitOutsideBrackets(items.join(","), /[,\n]/);
  return names.length === 1 && /^(none|null|~)$/i.test(names[0] ?? "") ? [] : names;
}

export const meansAll = (names: string[]) => names.length === 1 && /^(\*|all|all tools|inherit)$/i.test(names[0] ?? "");

/** Spaces separate names too, but only names: from "all except Bash, Write" on, nothing is taken for a tool. */
export function separateTools(items: string[]): string[] {
  const isTool = (word: string) => word.startsWith("mcp__") || toolsNamed(word.replace(/\(.*/s, "")) !== undefined;
  const groups = items.map((item) => (toolsNamed(item) ? [item] : splitOutsideBrackets(item, /\s/)));
  const phrase = groups.findIndex((words) => words.length > 1 && !words.every(isTool));
  return phrase < 0 ? groups.flat() : [...groups.slice(0, phrase).flat(), items.slice(phrase).join(", ")];
}

function splitOutsideBrackets(text: string, separator: RegExp): string[] {
  const parts = [""];
  let depth = 0;
  for (const char of text) {
    if (char === "(") depth++;
    if (char === ")") depth--;
    if (depth === 0 && separator.test(char)) parts.push("");
    else parts[parts.length - 1] += char;
  }
  return parts.map((part) => part.trim()).filter(Boolean);
}
