/** A plan's changes as people see them. */

import { differ } from "../../lib/diff.ts";
import { isBinary } from "../../lib/media/content.ts";
import type { Run } from "../../runtime/feature.ts";
import { oneLine, shown } from "./paths.ts";
import type { Change } from "./plan.ts";
import { stampOf } from "./stamps.ts";

const MAX_DIFF_CHARS = 20_000;

export const kindOf = ({ before, bytes, movedFrom }: Change) =>
  bytes === null ? "delete" : movedFrom ? "move" : before.stats ? "update" : "add";

/** A move is carried out as a deletion and an addition, and told as one change. */
export function reported(changes: Change[]): Change[] {
  const moved = new Set(changes.map(({ bytes, movedFrom }) => bytes && movedFrom));
  return changes.filter(({ before, bytes }) => bytes !== null || !moved.has(before));
}

export const unifiedDiff = (changes: Change[], run: Run) =>
  reported(changes)
    .map((change) => diffOf(change, run))
    .join("");

/** Cut between lines, so that no credential is left in halves that redaction would miss. */
export function boundedDiff(changes: Change[], run: Run): string {
  const diff = run.services.redactor.maskOwn(unifiedDiff(changes, run));
  if (diff.length <= MAX_DIFF_CHARS) return diff;
  const end = diff.lastIndexOf("\n", MAX_DIFF_CHARS) + 1;
  return `${diff.slice(0, end)}[… ${diff.length - end} characters cut …]\n`;
}

function diffOf({ before, bytes, movedFrom }: Change, run: Run): string {
  const old = movedFrom ?? before;
  const label = (side: string, path: string) => oneLine(shown(path, run).replace(/^(?!\/)/, `${side}/`));
  const header = [
    // The hunks show only part of the old file. With this line, any change to it changes the diff.
    old.stats ? `index ${stampOf(old.stats, old.bytes)}\n` : "",
    `--- ${old.stats ? label("a", old.path) : "/dev/null"}\n`,
    `+++ ${bytes ? label("b", before.path) : "/dev/null"}\n`,
  ].join("");
  if (bytes && old.bytes?.equals(bytes)) return header;

  const oldText = old.bytes && !isBinary(old.bytes) ? old.bytes.toString() : undefined;
  const what = old.stats?.isSymbolicLink() ? "a symlink" : `${old.stats?.size} bytes`;
  const unshown = old.stats && oldText === undefined ? `The old content (${what}) is not shown.\n` : "";
  return unshown + header + differ.createPatch(oldText ?? "", bytes?.toString() ?? "");
}
