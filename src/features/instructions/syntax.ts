/** What instruction files hold besides plain text: comments, `@` imports, and the paths that a rule is for. */

import { relative } from "node:path";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { foldKey, isFence, readFrontmatter } from "../../lib/frontmatter.ts";
import { checkJson } from "../../lib/json.ts";
import { FENCED_CODE, fileMentions } from "../../lib/mentions.ts";
import { parseToml } from "../../lib/toml.ts";

const COMMENT = String.raw`^ {0,3}<!--[^]*?(?:-->[^\S\n]*\n?|(?![^]))`;

/** Only a comment that starts a line, and none in a code block. One that is never closed is text. */
export const withoutComments = (text: string) =>
  text
    .replace(new RegExp(`${FENCED_CODE}|${COMMENT}`, "gm"), (match) => (/^ *<!--.*-->\s*$/s.test(match) ? "" : match))
    .trim();

export const importsIn = (text: string) => fileMentions(withoutComments(text));

const isPaths = (key: string) => foldKey(key) === "paths";

/** A rule whose `paths` cannot be read applies everywhere, which is better than nowhere. */
export function parseRule(text: string): { body: string; patterns: string[]; problem?: string } {
  if (!isFence(text.split("\n", 1)[0] ?? "")) return { body: text, patterns: [] };
  try {
    const { fields, body } = readFrontmatter(text, isPaths);
    const field = fields.find(({ key }) => isPaths(key));
    // Unquoted, a pattern that starts with * or { is not YAML, but it is plain what was meant.
    const asWritten = () => field?.source.replace(/^\s*\[|\]\s*$|["']|^\s*- |(^|\s)#.*/gm, "") ?? "";
    const lists = z.array(z.string()).safeParse([field?.value].flat()).data ?? asWritten().split("\n");
    const patterns = lists.flatMap((list) => list.match(/(?:\{[^{}]*\}|[^,])+/g) ?? []).map((one) => one.trim());
    return { body, patterns: patterns.filter(Boolean) };
  } catch (error) {
    return { body: text, patterns: [], problem: `${messageOf(error)} Until then, it applies to every file.` };
  }
}

/** As in .gitignore: a name with no slash matches at any depth, a folder matches all in it, and `!` takes away. */
export function pathMatcher(patterns: string[], folder: string) {
  const globs = patterns.map((pattern) => {
    const bare = pattern.replace(/^!|\/$/g, "");
    const glob = bare.includes("/") ? bare.replace(/^\.?\//, "") : `**/${bare}`;
    return { isNegated: pattern.startsWith("!"), forms: [glob, `${glob}/**`].map((form) => new Bun.Glob(form)) };
  });
  return (path: string) =>
    globs.findLast(({ forms }) => forms.some((form) => form.match(relative(folder, path))))?.isNegated === false;
}

/** Of Codex's config.toml. @public */
export function developerInstructions(toml: string): string {
  const schema = z.object({ developer_instructions: z.string().trim().default("") });
  return checkJson(parseToml(toml), schema, "config.toml").developer_instructions;
}
