/** Names that look alike. A model cannot see U+202F, a curly quote or a combining accent, and types the plain form. */
import { lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { entriesIn, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

export const plainPunctuation = (text: string) =>
  text
    .replace(/[\u2010-\u2015\u2212]/g, "-")
    .replace(/[\u2018-\u201b\u02bc]/g, "'")
    .replace(/[\u201c-\u201f]/g, '"')
    .replace(/\p{Zs}/gu, " ");

/** The same for any two names that look alike. */
export const plainName = (name: string) =>
  /^[ -~]*$/.test(name)
    ? name
    : plainPunctuation(name.replace(/\p{Default_Ignorable_Code_Point}/gu, "").normalize("NFKC"));

/**
 * Replaces each part of `path` that does not exist by the one entry that looks like it, if there is just one. The
 * folders of `path` must be real. A link at its end is not followed.
 */
export function withRealNames(path: string, boundary: Boundary): string {
  if (exists(path)) return path;
  const typed = dirname(path);
  const found = withRealNames(typed, boundary);
  const folder = found === typed ? typed : realPath(found);
  const here = join(folder, basename(path));
  if (exists(here) || isHidden(boundary, folder)) return here;
  const wanted = plainName(basename(path));
  const [alike, another] = entriesIn(folder)
    .map(({ name }) => name)
    .filter((name) => plainName(name) === wanted)
    .map((name) => join(folder, name))
    .filter((entry) => !isHidden(boundary, entry));
  return alike && !another ? alike : here;
}

function exists(path: string): boolean {
  try {
    return lstatSync(path, { throwIfNoEntry: false }) !== undefined;
  } catch {
    // The tool meets the same error, and reports it.
    return true;
  }
}

/** Says what a command would need, since a shell takes only the real name. */
export function describeRealName(real: string, typed: string): string {
  const odd = new Set([...real].filter((char) => char > "~" && !typed.includes(char)));
  const points = [...odd].map((char) => `U+${char.codePointAt(0)?.toString(16).toUpperCase().padStart(4, "0")}`);
  return `The real name is ${real}${points.length > 0 ? `, with ${points.slice(0, 5).join(" ")}` : ""}.`;
}
