/** Which run an undo or a redo means when none is named, and how its result is put in words. */

import { resolve } from "node:path";
import { counted } from "../../lib/text.ts";
import type { Result } from "../../runtime/method-table.ts";
import { plainLine } from "../../ui/plain.ts";
import { allGaps, type Limitations, type Restoration } from "./schemas.ts";
import { gapLine } from "./store/gaps.ts";

export type Direction = "undo" | "redo";
export type ChangedRun = Result<"runs.changed">["runs"][number];

/** Undoing again goes further back, and redoing retraces those steps. */
export function nextRunTo(direction: Direction, newestFirst: ChangedRun[]): ChangedRun | undefined {
  if (direction === "undo") return newestFirst.find(({ undoneAt }) => !undoneAt);
  const timeOf = ({ undoneAt, partlyUndoneAt }: ChangedRun) => Date.parse(undoneAt ?? partlyUndoneAt ?? "");
  return newestFirst.filter(timeOf).sort((a, b) => timeOf(b) - timeOf(a))[0];
}

/** Of the words after `undo`, the first is a run's id if it looks like one. The rest are paths. */
export function idAndPaths(words: string[], cwd: string) {
  const runId = /^run_[\da-f]+$/.test(words[0] ?? "") ? words[0] : undefined;
  const paths = words.slice(runId ? 1 : 0).map((word) => resolve(cwd, word));
  return { runId, paths: paths.length > 0 ? paths : undefined };
}

function indented(lines: string[], most: number, unlisted = 0): string[] {
  const more = Math.max(0, lines.length - most) + unlisted;
  const shown = lines.slice(0, most).map((line) => `  ${plainLine(line, 1_000)}`);
  return more > 0 ? [...shown, `  and ${more} more`] : shown;
}

export function gapLines(result: Parameters<typeof allGaps>[0] & Limitations, most = Infinity): string[] {
  const gaps = allGaps(result).map(gapLine);
  return gaps.length > 0 ? ["Not included:", ...indented(gaps, most, result.unlisted)] : [];
}

/** `commandFor` gives a command on this run, as it is typed where the lines are shown. `paths` are those that were named. */
export function restorationLines(
  direction: Direction,
  result: Restoration,
  {
    commandFor,
    paths,
    most,
  }: { commandFor(name: Direction | "diff"): string; paths?: string[] | undefined; most: number },
): string[] {
  const { restored, deleted, dryRun, complete, uncertain } = result;
  const gone = new Set(deleted);
  const kept = restored.filter((path) => !gone.has(path));
  const section = (done: string, verb: string, some: string[]) =>
    some.length > 0
      ? [`${dryRun ? `Would ${verb}` : done} ${counted(some.length, "path")}:`, ...indented(some, most)]
      : [];
  const other = direction === "undo" ? "redo" : "undo";
  return [
    ...section("Restored", "restore", kept),
    ...section("Deleted", "delete", deleted),
    restored.length === 0 && `Nothing ${dryRun ? "would be" : "was"} changed by this ${direction}.`,
    ...gapLines(result, most),
    direction === "undo" &&
      uncertain.length > 0 &&
      `\`${commandFor("diff")}\` shows the changes that may be someone else's. To take them back too, name those files, or ${
        paths ? "add `--uncertain`" : `use \`${commandFor("undo")} --uncertain\``
      }.`,
    direction === "undo" &&
      !dryRun &&
      !paths &&
      restored.length === 0 &&
      (complete ? "Undo again for the run before it." : "To undo an earlier run instead, name it."),
    !dryRun &&
      restored.length > 0 &&
      `\`${commandFor(other)}\`${paths && direction === "redo" ? " with the same paths" : ""} reverses this.`,
  ].filter((line) => line !== false);
}
