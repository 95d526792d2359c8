import { XagentError } from "../../protocol/errors.ts";

/** Long tokens run to a few thousand characters, and servers refuse a header much over this. */
const MAX_KEY_CHARS = 8_000;

/** Without what pasting or a careless .env file leaves around a key: whitespace, a BOM, a pair of quotes. */
export const bareKey = (text: string) =>
  text
    .trim()
    .replace(/^(["'`])(.*)\1$|^[“‘](.*)[”’]$/s, "$2$3")
    .trim();

function whyNotAKey(key: string): string | undefined {
  if (key === "") return "is empty";
  if (key.length > MAX_KEY_CHARS) return `is longer than ${MAX_KEY_CHARS} characters`;
  if (/[\r\n]/.test(key)) return "has more than one line";
  if (key.includes("\0")) return "is not UTF-8 text";
  if (/^[A-Z][A-Z_]*(KEY|TOKEN)=/.test(key)) return "begins with the name of a variable";
  const at = key.search(/[^!-~]/);
  if (at === -1) return undefined;
  const code = key.codePointAt(at)?.toString(16).toUpperCase().padStart(4, "0");
  return `has ${key[at] === " " ? "a space" : `U+${code}, which a header cannot carry,`} at character ${at + 1}`;
}

/** The key as it goes into a header. The error names where it came from, and never repeats it. */
export function usableKey(text: string, source: string): string {
  const key = bareKey(text);
  const problem = whyNotAKey(key);
  if (problem) throw new XagentError("invalid_config", `${source} ${problem}. Copy the key again, and only the key.`);
  return key;
}
