/** Fills the arguments of a slash command into a template or a skill. */

import { type Field, foldKey } from "./frontmatter.ts";

/** `$100` and `$2.50` are prices. `$ARGUMENTS[0]` is Claude Code's spelling of `$1`, and `$NAME` is Codex's. */
const PLACEHOLDER = /(\\)?\$(?:ARGUMENTS(?:\[(\d)\]|\b)|(\d)(?![.,]?\d)|([A-Z][A-Z\d_]*)\b)/g;

/** A quote groups words only where it opens and closes one, so an apostrophe is text. */
const WORD = /(?:"([^"]*)"|'([^']*)'|“([^“”]*)”)(?!\S)|\S+/g;

const NAMED = /(?<!\S)([A-Z][A-Z\d_]*)=(?:"([^"]*)"|(\S*))/g;

/** Claude Code's `arguments: [issue, branch]` names the words, so `$branch` is `$ARGUMENTS[1]`. */
export function numberNamedArguments(body: string, fields: Field[]): string {
  const declared = [fields.find(({ key }) => foldKey(key) === "arguments")?.value].flat();
  const names = declared.flatMap((item) => (typeof item === "string" ? (item.match(/[\w-]+/g) ?? []) : []));
  return body.replace(/(?<!\\)\$([A-Za-z]\w*(?:-\w+)*)/g, (written, name: string) => {
    const place = names.indexOf(name);
    return place < 0 || place > 9 || name === "ARGUMENTS" ? written : `$ARGUMENTS[${place}]`;
  });
}

export const wordsOf = (args: string) =>
  [...args.matchAll(WORD).take(10)].map(([word, ...quoted]) => quoted.find((text) => text !== undefined) ?? word);

/** Claude Code once counted from `$1`, and now counts from `$0`. */
export const countsFromZero = (body: string) => body.matchAll(PLACEHOLDER).some(([written]) => written === "$0");

/**
 * In one pass, so that what the person typed is never expanded. `onFill` gets each value, or undefined for a word that
 * was not given, and returns what to put there.
 */
export function fillPlaceholders(
  body: string,
  args: string,
  onFill: (value: string | undefined, written: string) => string,
  first = countsFromZero(body) ? 0 : 1,
): string {
  const words = wordsOf(args);
  const named = new Map(args.matchAll(NAMED).map(([, name, quoted, bare]) => [name, quoted ?? bare]));
  return body.replace(PLACEHOLDER, (written, backslash?: string, fromZero?: string, digit?: string, name?: string) => {
    // Any other capitals are a shell's variable.
    if (name && !named.has(name)) return written;
    if (backslash) return written.slice(1);
    const place = digit ? Number(digit) - first : fromZero;
    return onFill(name ? named.get(name) : place === undefined ? args : words[Number(place)], written);
  });
}
