/**
 * ACP's content blocks, in both directions: a prompt from the editor, and text and diffs for it.
 * Editors draw text as Markdown, so other text must be fenced, or part of it would vanish.
 */

import { resolve } from "node:path";
import type { ContentBlock, ToolCallContent } from "@agentclientprotocol/sdk";
import { fenced } from "../../lib/text.ts";
import type { Attachment } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { plain, visible } from "../../ui/plain.ts";

export function readPrompt(blocks: ContentBlock[]): { prompt: string; attachments: Attachment[] } {
  const pieces = blocks.map(readBlock);
  const spoken = pieces.map(({ text }) => text).filter((text) => text !== "");
  // Editors cut a sentence in two at a mention, so the blocks are kept apart only where they would run together.
  const touches = (text: string, before = " ") => /\S\S/.test(before.slice(-1) + text.charAt(0));
  return {
    prompt: spoken.map((text, index) => (touches(text, spoken[index - 1]) ? ` ${text}` : text)).join(""),
    attachments: pieces.flatMap(({ attachment }) => attachment ?? []),
  };
}

/** What is attached is also named in the text, in the place where the person put it. */
function readBlock(block: ContentBlock): { text: string; attachment?: Attachment } {
  switch (block.type) {
    case "text":
      return { text: block.text };
    // Only named: the model reads it if it needs to, through the gate.
    case "resource_link":
      return { text: nameOf(block.uri) };
    case "resource": {
      const { resource } = block;
      const name = nameOf(resource.uri);
      const content = "text" in resource ? { text: resource.text } : { data: resource.blob };
      return { text: name, attachment: { name, ...content } };
    }
    case "image":
      return { text: "[image]", attachment: { name: "image", mediaType: block.mimeType, data: block.data } };
    case "audio":
      throw new XagentError("invalid_params", "Audio is not supported. Send text, files or images.");
  }
}

/** A local file goes by its path, which is what the tools take. A fragment names the lines of a selection. */
function nameOf(uri: string): string {
  try {
    const url = new URL(uri);
    return Bun.fileURLToPath(url) + url.hash;
  } catch {
    return uri;
  }
}

export const textBlock = (text: string): ContentBlock => ({ type: "text", text });

export const quoted = (text: string) => `\n\n${plain(text).replace(/^/gm, "> ")}\n\n`;

export function codeBlock(text: string, language = ""): ToolCallContent {
  return { type: "content", content: textBlock(fenced(visible(text), language)) };
}

interface FilePatch {
  oldFileName?: string;
  newFileName?: string;
  hunks: { newStart: number; lines: string[] }[];
}

/** Bun has this built in, but bun-types does not declare it yet. */
const differ = (Bun as unknown as { diff: { parsePatch(diff: string): FilePatch[] } }).diff;

const NO_FILE = "/dev/null";
const PATCH_LINE = /^(?:[ +\-@\\]|index |$)/;

/**
 * ACP takes a change as a text before and a text after, so a unified diff becomes one such pair for each hunk.
 * A diff that pairs cannot express (a move, a deletion, a remark, a cut) is shown as text.
 */
export function showDiff(diff: string, paths: string[], cwd: string) {
  const hunks = hunksOf(diff, cwd);
  if (hunks.length === 0 || hunks.some(({ path }) => !paths.includes(path)))
    return { content: [codeBlock(diff, "diff")], locations: paths.map((path) => ({ path })) };
  const content = hunks.map(({ line, ...change }): ToolCallContent => ({ type: "diff", ...change }));
  return { content, locations: hunks.map(({ path, line }) => ({ path, line })) };
}

function hunksOf(diff: string, cwd: string) {
  const files = parse(diff).map(({ oldFileName = "", newFileName = "", hunks }) => ({
    from: oldFileName === NO_FILE ? null : resolve(cwd, oldFileName.replace(/^a\//, "")),
    path: resolve(cwd, newFileName.replace(/^b\//, "")),
    hunks,
  }));
  if (files.some(({ from, path, hunks }) => hunks.length === 0 || (from ?? path) !== path)) return [];
  return files.flatMap(({ from, path, hunks }) =>
    hunks.map(({ newStart, lines }) => ({
      path,
      line: Math.max(1, newStart + lines.findIndex((line) => !line.startsWith(" "))),
      oldText: from === null ? null : sideOf(lines, "-"),
      newText: sideOf(lines, "+"),
    })),
  );
}

/** The parser passes over lines that it does not know, and throws where masking has changed a hunk's length. */
function parse(diff: string): FilePatch[] {
  try {
    return diff.split("\n").every((line) => PATCH_LINE.test(line)) ? differ.parsePatch(diff) : [];
  } catch {
    return [];
  }
}

/** A line that starts with a backslash says that the one before it has no line break. */
const sideOf = (lines: string[], sign: "-" | "+") =>
  lines
    .map((line, index) => line + (lines[index + 1]?.startsWith("\\") ? "" : "\n"))
    .flatMap((line) => (line.startsWith(sign) || line.startsWith(" ") ? line.slice(1) : []))
    .join("");
