/** A template is a Markdown file that works as a slash command. This lists, parses and fills them. */
import { messageOf } from "../../lib/errors.ts";
import { foldKey, isFence, readFrontmatter, textField } from "../../lib/frontmatter.ts";
import { assertTypable, firstLine, typedName } from "../../lib/text.ts";
import { MAX_PROMPT_CHARS } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Route } from "../../protocol/routes.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { listMarkdownFiles, readMarkdownFile } from "../../runtime/markdown-files.ts";

const MAX_FILES = 1_000;

/** A broken file keeps its name, so that no other template runs in its place. */
export interface TemplateCandidate extends Route {
  problem?: string;
}

const isKnown = (key: string) => ["description", "argumenthint"].includes(foldKey(key));

export function parseTemplate(text: string) {
  const hasFrontmatter = isFence(text.trimStart().split(/[\r\n]/, 1)[0] ?? "");
  const { fields, body } = hasFrontmatter
    ? readFrontmatter(text, isKnown)
    : { fields: [], body: text.replace(/\r\n?/g, "\n").trim() };
  if (!body) throw new Error("It is empty. Write the request in it.");
  // A hint such as `[file] [line]` is meant as text, whatever YAML makes of it.
  const hint = fields.find(({ key }) => foldKey(key) === "argumenthint")?.source.replace(/^(["'])(.*)\1$/s, "$2");
  return {
    description: textField(fields, "description").replace(/\s+/g, " ") || firstLine(body.replace(/^#+/, ""), 100),
    args: hint?.replace(/\s+/g, " ").trim() || "[text]",
    body,
  };
}

/** Subfolders only keep things tidy: a template is named after its file. */
export function templatesIn(
  top: string,
  source: string,
  boundary: Boundary,
  onUnread: (problem: string) => void,
): TemplateCandidate[] {
  return filesIn(top, boundary, onUnread).map(({ name, path }) => {
    const route = { name: typedName(name), kind: "template" as const, source, path };
    try {
      assertTypable(route.name);
      const { description, args } = parseTemplate(readMarkdownFile(path, boundary));
      return { ...route, description, args };
    } catch (error) {
      return { ...route, description: "", args: null, problem: messageOf(error) };
    }
  });
}

function filesIn(top: string, boundary: Boundary, onUnread: (problem: string) => void) {
  try {
    const files = listMarkdownFiles(top, boundary, { nested: true });
    if (files.length <= MAX_FILES) return files;
    onUnread(`It has over ${MAX_FILES} templates, so none was read. Remove some.`);
  } catch (error) {
    onUnread(messageOf(error));
  }
  return [];
}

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
  let hasPlaceholder = false;
  let chars = body.length;
  const filled = body.replace(PLACEHOLDER, (written, backslash?: string, fromZero?: string, digit?: string) => {
    if (backslash) return written.slice(1);
    hasPlaceholder = true;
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
  return (hasPlaceholder ? filled : `${filled}\n\n${args}`).trim();
}
