/** Reads JSON from outside: with limits on its size, and errors that say what to correct. */
import { isUtf8 } from "node:buffer";
import { readFileSync, statSync } from "node:fs";
import * as z from "zod";
import { CodedError, describeIssues, messageOf, tryOr } from "./errors.ts";
import { writeAtomically } from "./home.ts";

const MAX_BYTES = 4_000_000;

const wrong = (source: string, problem: string) => new CodedError("invalid_config", `${source}: ${problem}`);

/** The message of an error from here, for a list that names the file already. */
export const problemIn = (source: string, error: unknown) => messageOf(error).replace(`${source}: `, "");

/** Refuses a key that it does not know, and lists those that it does: a misspelt setting must not pass silently. */
export const section = <Shape extends z.ZodRawShape>(shape: Shape) =>
  z.strictObject(shape, {
    error: (issue) =>
      issue.code === "unrecognized_keys"
        ? `unknown key "${issue.keys.join('", "')}" (known: ${Object.keys(shape).join(", ")})`
        : undefined,
  });

/**
 * Reads a JSON file that a person may have edited: comments, trailing commas and a BOM are fine. Missing or blank is
 * `{}`.
 */
export function readJsonFile<Schema extends z.ZodType>(path: string, schema: Schema): z.output<Schema> {
  return checkJson(parseJson(readTextFile(path), path), schema, path);
}

/** Empty if the file is missing. */
export function readTextFile(path: string, maxBytes = MAX_BYTES): string {
  try {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (stat && (!stat.isFile() || stat.size > maxBytes)) throw new Error(`not a file of at most ${maxBytes / 1e6} MB`);
    // A file under /proc has no size, and may have no end.
    if (!stat?.size) return "";
    const bytes = readFileSync(path);
    // Decoded loosely, a path to hide or a guard's pattern would silently name something else.
    if (!isUtf8(bytes)) throw new Error("not UTF-8 text");
    return new TextDecoder().decode(bytes);
  } catch (error) {
    throw wrong(path, `cannot be read (${messageOf(error)}). Correct that, or move it away.`);
  }
}

/** Searches a file without parsing it, in UTF-8, Latin-1 or UTF-16. True for one that is unreadable or too large. */
export function mayContain(path: string, pattern: RegExp, maxBytes = MAX_BYTES): boolean {
  return tryOr(() => {
    const stat = statSync(path, { throwIfNoEntry: false });
    if (!stat?.isFile() || stat.size === 0) return false;
    return stat.size > maxBytes || pattern.test(readFileSync(path, "latin1").replaceAll("\0", ""));
  }, true);
}

/** Writes a file that the person could not get back, such as their settings. */
export function replaceFile(path: string, text: string, mode: number) {
  try {
    writeAtomically(path, text, mode, { flush: true });
  } catch (error) {
    throw new CodedError("invalid_request", `Cannot write ${path} (${messageOf(error)}). Check its folder and disk.`);
  }
}

export function checkJson<Schema extends z.ZodType>(value: unknown, schema: Schema, source: string): z.output<Schema> {
  const tooLarge = whyTooLarge(value);
  if (tooLarge) throw wrong(source, `it is ${tooLarge}. Correct or remove it.`);
  const parsed = schema.safeParse(value);
  if (!parsed.success) throw wrong(source, `${describeIssues(parsed.error)}. Correct or remove it.`);
  return parsed.data;
}

export function parseJson(text: string, source: string): unknown {
  let problem = "there is more after the closing brace";
  try {
    // Bun ignores whatever follows the first value, so one } too many would silently drop the settings after it.
    const [[value = {}, ...more], end] = Bun.JSONC.parse(`[[${text}\n], true]`) as [unknown[], unknown];
    if (more.length === 0 && end === true) return value;
  } catch (error) {
    problem = describeSyntaxError(text, messageOf(error));
  }
  throw wrong(source, `${problem}. It must be JSON in UTF-8; comments are allowed. Correct it or move it away.`);
}

/** Bun names no line. It is the first at which the text so far already fails in the same way. */
function describeSyntaxError(text: string, message: string): string {
  const lines = text.split("\n");
  const failsWithin = (count: number) => {
    try {
      Bun.JSONC.parse(`[[${lines.slice(0, count).join("\n")}\n`);
      return false;
    } catch (error) {
      return messageOf(error) === message;
    }
  };
  if (!failsWithin(lines.length)) return "it ends too early: a value or a closing } or ] is missing";
  let [good, bad] = [0, lines.length];
  while (bad - good > 1) {
    const middle = (good + bad) >> 1;
    if (failsWithin(middle)) bad = middle;
    else good = middle;
  }
  // The rest of Bun's message quotes the file, which may hold a key.
  const hint = /Expected (?:"."|string)|Unterminated \w+/.exec(message)?.[0].toLowerCase();
  return `line ${bad} is not valid JSON${hint ? ` (${hint})` : ""}`;
}

/** Far deeper than any real argument or schema, and far short of what would overflow the stack in walking it. */
const MAX_DEPTH = 64;
/** Checking costs far more than parsing, and most where every value is wrong. */
const MAX_VALUES = 200_000;

/** Why parsed JSON is too large to check, if it is, in words that follow "it is". */
export function whyTooLarge(value: unknown): string | undefined {
  let count = 0;
  function visit(value: unknown, depth: number): string | undefined {
    if (++count > MAX_VALUES) return `made of more than ${MAX_VALUES} values`;
    if (typeof value !== "object" || value === null) return undefined;
    if (depth === MAX_DEPTH) return `nested more than ${MAX_DEPTH} levels deep`;
    for (const item of Array.isArray(value) ? value : Object.values(value)) {
      const why = visit(item, depth + 1);
      if (why) return why;
    }
    return undefined;
  }
  return visit(value, 0);
}

/** Throws unless the text is a JSON object of a size that can be checked. Blank text is an empty object. */
export function parseJsonObject(json: string): object {
  const value: unknown = json.trim() ? JSON.parse(json) : {};
  if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("not an object");
  const tooLarge = whyTooLarge(value);
  if (tooLarge) throw new Error(tooLarge);
  return value;
}

/** Undefined if the text is not JSON. */
export function tryParseJson(text: string): unknown {
  try {
    return JSON.parse(text.replace(/^\uFEFF/, ""));
  } catch {
    return undefined;
  }
}
