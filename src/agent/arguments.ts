/** Checks a call's arguments, and words each fault so that the model can correct it. */

import type * as z from "zod";
import { describeIssues, messageOf } from "../lib/errors.ts";
import { whyTooLarge } from "../lib/json.ts";
import { cutEnd, nearest } from "../lib/text.ts";
import type { AgentTool } from "./tool.ts";

/** A call's arguments as a value, or as the text that they came in when that is not a JSON object. */
export function readArguments(json: string): { args: unknown; problem?: string } {
  try {
    const value: unknown = json.trim() ? JSON.parse(json) : {};
    // Some servers encode the arguments twice.
    const args: unknown = typeof value === "string" && /^\s*\{/.test(value) ? JSON.parse(value) : value;
    if (typeof args !== "object" || args === null || Array.isArray(args)) throw new Error("not an object");
    const tooLarge = whyTooLarge(args);
    if (tooLarge) throw new Error(tooLarge);
    return { args };
  } catch (error) {
    return {
      args: json,
      problem: `The arguments are not a valid JSON object (${messageOf(error)}). Send the call again.`,
    };
  }
}

/** Throws a message that tells the model what to correct. */
export function checkArguments(tool: AgentTool, args: unknown): unknown {
  const { given, parsed } = parseLeniently(tool, args);
  const unknown = unknownArguments(tool.input, given, []).take(MAX_NAMED).toArray();
  if (parsed.success && unknown.length === 0) return parsed.data;
  const problems = [...(parsed.error ? [describeIssues(parsed.error)] : []), ...unknown];
  throw new Error(`Invalid arguments for ${tool.name}: ${problems.join("; ")}. Correct them and call again.`);
}

/** Takes what has one clear meaning. Models write null for an argument that they leave out, and quote numbers and lists. */
function parseLeniently({ input }: AgentTool, args: unknown) {
  const given = structuredClone(args);
  let parsed = input.safeParse(given);
  // A list that was quoted may hold a number that is.
  for (let round = 0; round < 3 && parsed.error; round++) {
    if (!parsed.error.issues.map((issue) => correct(given, issue)).includes(true)) break;
    parsed = input.safeParse(given);
  }
  return { given, parsed };
}

function correct(args: unknown, issue: z.core.$ZodIssue): boolean {
  const key = issue.path.at(-1);
  const holder = Object(issue.path.slice(0, -1).reduce((value, step) => Reflect.get(Object(value), step), args));
  const value: unknown = key === undefined ? undefined : Reflect.get(holder, key);
  if (typeof key === "string" && value === null) return Reflect.deleteProperty(holder, key);
  if (key === undefined || typeof value !== "string" || issue.code !== "invalid_type") return false;
  try {
    const meant: unknown = JSON.parse(/^(True|False)$/.test(value) ? value.toLowerCase() : value);
    return meant !== null && !whyTooLarge(meant) && Reflect.set(holder, key, meant);
  } catch {
    return false;
  }
}

const MAX_NAMED = 5;
const MAX_NAME_CHARS = 60;

/**
 * One message for each object with keys that zod would drop. Strict schemas would find them too, but would add
 * `additionalProperties` to every request. A record, or an object with a catchall, drops nothing.
 */
function* unknownArguments(schema: z.core.$ZodType, value: unknown, path: (string | number)[]): Generator<string> {
  if (typeof value !== "object" || value === null) return;
  const { def } = (schema as z.core.$ZodTypes)._zod;
  if ("innerType" in def) yield* unknownArguments(def.innerType, value, path);
  if (def.type === "pipe") yield* unknownArguments(def.in, value, path);
  if (def.type === "array" && Array.isArray(value)) {
    for (const [index, item] of value.entries()) yield* unknownArguments(def.element, item, [...path, index]);
  }
  if (def.type !== "object" || Array.isArray(value)) return;

  const known = Object.keys(def.shape);
  const given = Object.entries(value).filter(([, item]) => item !== null);
  const extra = def.catchall ? [] : given.filter(([name]) => !known.includes(name));
  if (extra.length > 0) {
    const names = extra.slice(0, MAX_NAMED).map(([name]) => withSuggestion(cutEnd(name, MAX_NAME_CHARS), known));
    const where = path.length > 0 ? ` in ${path.join(".")}` : "";
    yield `unknown argument${extra.length > 1 ? "s" : ""} ${names.join(", ")}${where}; it takes ${known.join(", ") || "none"}`;
  }
  for (const [name, item] of given) {
    const field = known.includes(name) && def.shape[name];
    if (field) yield* unknownArguments(field, item, [...path, name]);
  }
}

/** What other agents' tools call an argument, in lower case and without separators. */
const OTHER_NAMES: Record<string, RegExp> = {
  cwd: /dir|folder/,
  path: /^file(name)?$|dir|folder/,
  command: /^cmd$/,
  glob: /^(include|type)$/,
  pattern: /^(query|regex|glob)$/,
  ignore_case: /^i$|insensitive/,
  old_string: /^old/,
  new_string: /^new/,
  offset: /^start|^pages?$/,
  content: /text$/,
  text: /^content$/,
  items: /^todos$/,
  patch: /^input$/,
};

function withSuggestion(name: string, known: string[]): string {
  const bare = (text: string) => text.toLowerCase().replace(/[_-]/g, "");
  const meant =
    known.find((own) => bare(name).includes(bare(own))) ??
    known.find((own) => OTHER_NAMES[own]?.test(bare(name))) ??
    nearest(name, known);
  return JSON.stringify(name) + (meant ? ` (did you mean ${meant}?)` : "");
}
