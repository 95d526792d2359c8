/** Cuts a change into parts that each fit a request. */

import type { FileChange } from "../../protocol/changes.ts";

export const MAX_PARTS = 40;

/** `rest` are the files that did not fit, whole, into the most parts that a review may have. */
export function splitIntoParts(files: FileChange[], maxBytes: number): { parts: string[]; rest: FileChange[] } {
  const parts: string[] = [];
  const rest: FileChange[] = [];
  for (const file of files) {
    const pieces = splitPatch(file, maxBytes);
    const joined = `${parts.at(-1)}\n${pieces[0]}`;
    if (parts.length > 0 && pieces.length === 1 && Buffer.byteLength(joined) <= maxBytes) parts.splice(-1, 1, joined);
    else if (parts.length + pieces.length <= MAX_PARTS) parts.push(...pieces);
    else rest.push(file);
  }
  return { parts, rest };
}

function splitPatch(file: FileChange, maxBytes: number): string[] {
  const pieces: string[] = [];
  let piece = "";
  let bytes = 0;
  // By lines, and within a line only if it is long.
  for (const [text] of withLineNumbers(file).matchAll(/[^\n]{1,200}\n?|\n/gu)) {
    if (piece && bytes + Buffer.byteLength(text) > maxBytes) {
      pieces.push(piece);
      piece = `[The diff of ${JSON.stringify(file.path)} goes on.]\n`;
      bytes = Buffer.byteLength(piece);
    }
    piece += text;
    bytes += Buffer.byteLength(text);
  }
  return [...pieces, piece];
}

/** Models miscount lines from a hunk's header. A deleted file has its old numbers, since it has no new ones. */
function withLineNumbers({ patch, status }: FileChange): string {
  const [side, numbered] = status === "deleted" ? (["old", /^-/] as const) : (["new", /^[ +]/] as const);
  let next: number | undefined;
  const lines = (patch ?? "").split("\n").map((line) => {
    const start = /^@@ -(?<old>\d+)\S* \+(?<new>\d+)/.exec(line)?.groups?.[side];
    if (start || line.startsWith("diff --git ")) next = start ? Number(start) : undefined;
    if (start || next === undefined || line === "") return line;
    return `${numbered.test(line) ? next++ : " ".repeat(String(next).length)} ${line}`;
  });
  return lines.join("\n");
}
