/** ACP takes a change as a text before and a text after, so a unified diff becomes one such pair for each hunk. */
import { resolve } from "node:path";
import type { ToolCallContent, ToolCallLocation } from "@agentclientprotocol/sdk";
import { codeBlock } from "./content.ts";

interface FilePatch {
  oldFileName?: string;
  newFileName?: string;
  hunks: { newStart: number; lines: string[] }[];
}

/** Bun has this built in, but bun-types does not declare it yet. */
const differ = (Bun as unknown as { diff: { parsePatch(diff: string): FilePatch[] } }).diff;

const NO_FILE = "/dev/null";
const PATCH_LINE = /^(?:[ +\-@\\]|index |$)/;

/** A diff that says more than pairs can (a move, a deletion, a remark, a cut) is shown as the text that it is. */
export function showDiff(diff: string, paths: string[], cwd: string) {
  const hunks = hunksOf(diff, cwd);
  const isWhole = hunks.length > 0 && hunks.every(({ path }) => paths.includes(path));
  const content: ToolCallContent[] = isWhole
    ? hunks.map(({ path, oldText, newText }) => ({ type: "diff", path, oldText, newText }))
    : [codeBlock(diff, "diff")];
  const locations: ToolCallLocation[] = isWhole
    ? hunks.map(({ path, line }) => ({ path, line }))
    : paths.map((path) => ({ path }));
  return { content, locations };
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
    .map((line, index) =>
      line.startsWith(sign) || line.startsWith(" ")
        ? line.slice(1) + (lines[index + 1]?.startsWith("\\") ? "" : "\n")
        : "",
    )
    .join("");
