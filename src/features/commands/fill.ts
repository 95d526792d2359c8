import { MAX_PROMPT_CHARS } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";

/** `$100` and `$2.50` are prices. `$ARGUMENTS[0]` is Claude Code's spelling of `$1`. */
const PLACEHOLDER = /(\\)?\$(?:ARGUMENTS(?:\[(\d)\]|\b)|(\d)(?![.,]?\d))/g;

/** A quote groups words only where it opens and closes one, so an apostrophe is text. */
const WORD = /(?:"([^"]*)"|'([^']*)'|“([^“”]*)”)(?!\S)|\S+/g;

/** In one pass, so that what the person typed is never expanded. What the body has no place for follows it. */
export function fillTemplate(body: string, args: string): string {
  const words = [...args.matchAll(WORD).take(10)].map(
    ([word, ...quoted]) => quoted.find((text) => text !== undefined) ?? word,
  );
  // Claude Code once counted from `$1`, and now counts from `$0`.
  const first = body.matchAll(PLACEHOLDER).some(([written]) => written === "$0") ? 0 : 1;
  let hasPlace = false;
  let chars = body.length;
  const filled = body.replace(PLACEHOLDER, (written, backslash?: string, fromZero?: string, digit?: string) => {
    if (backslash) return written.slice(1);
    hasPlace = true;
    const place = digit ? Number(digit) - first : fromZero;
    const value = place === undefined ? args : (words[Number(place)] ?? "");
    chars += value.length;
    if (chars > MAX_PROMPT_CHARS)
      throw new XagentError(
        "invalid_request",
        `The template would be over ${MAX_PROMPT_CHARS} characters. Give it less.`,
      );
    return value;
  });
  return (hasPlace ? filled : `${filled}\n\n${args}`).trim();
}
