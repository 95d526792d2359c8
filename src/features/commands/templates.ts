/** A template is a Markdown file that works as a slash command. This lists, parses and fills them. */
import { messageOf } from "../../lib/errors.ts";
import { foldKey, isFence, readFrontmatter, textField } from "../../lib/frontmatter.ts";
import { fillPlaceholders, numberNamedArguments } from "../../lib/placeholders.ts";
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

export const isTemplateKey = (key: string) =>
  ["description", "argumenthint", "arguments", "disablemodelinvocation"].includes(foldKey(key));

export function parseTemplate(text: string) {
  const hasFrontmatter = isFence(text.trimStart().split(/[\r\n]/, 1)[0] ?? "");
  const { fields, body } = hasFrontmatter
    ? readFrontmatter(text, isTemplateKey)
    : { fields: [], body: text.replace(/\r\n?/g, "\n").trim() };
  if (!body) throw new Error("It is empty. Write the request in it.");
  // A hint such as `[file] [line]` is meant as text, whatever YAML makes of it.
  const hint = fields.find(({ key }) => foldKey(key) === "argumenthint")?.source.replace(/^(["'])(.*)\1$/s, "$2");
  const description = textField(fields, "description").replace(/\s+/g, " ");
  return {
    isDescribed: description !== "",
    description: description || firstLine(body.replace(/^#+/, ""), 100),
    args: hint?.replace(/\s+/g, " ").trim() || "[text]",
    body: numberNamedArguments(body, fields),
  };
}

/** A template is named after its file, unless `nameOf` says otherwise. */
export function templatesIn(
  top: string,
  source: string,
  boundary: Boundary,
  onUnread: (problem: string) => void,
  nameOf?: (path: string) => string,
): TemplateCandidate[] {
  return filesIn(top, boundary, source === "home", onUnread).map(({ name, path }) => {
    const route = { name: nameOf?.(path) ?? typedName(name), kind: "template" as const, source, path };
    try {
      for (const part of nameOf ? route.name.split(":") : [route.name]) assertTypable(part);
      const { description, args } = parseTemplate(readMarkdownFile(path, boundary));
      return { ...route, description, args };
    } catch (error) {
      return { ...route, description: "", args: null, problem: messageOf(error) };
    }
  });
}

function filesIn(top: string, boundary: Boundary, followLinks: boolean, onUnread: (problem: string) => void) {
  try {
    const files = listMarkdownFiles(top, boundary, { nested: true, followLinks });
    if (files.length <= MAX_FILES) return files;
    onUnread(`It has over ${MAX_FILES} templates, so none was read. Remove some.`);
  } catch (error) {
    onUnread(messageOf(error));
  }
  return [];
}

/** What the body has no place for follows it. */
export function fillTemplate(body: string, args: string): string {
  let hasPlaceholder = false;
  let chars = body.length;
  const filled = fillPlaceholders(body, args, (value = "") => {
    hasPlaceholder = true;
    chars += value.length;
    if (chars <= MAX_PROMPT_CHARS) return value;
    throw new XagentError(
      "invalid_request",
      `The template would be over ${MAX_PROMPT_CHARS} characters. Give it less.`,
    );
  });
  return (hasPlaceholder ? filled : `${filled}\n\n${args}`).trim();
}
