/** `xagent runs diff`, `undo` and `redo`. */

import { fstatSync } from "node:fs";
import type { Client } from "../../runtime/client.ts";
import { type AddSubcommand, EXIT, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { printNote, writeJson, writeOut } from "../../ui/output.ts";
import { plainLine, visible } from "../../ui/plain.ts";
import { type Direction, gapLines, idAndPaths, nextRunTo, restorationLines } from "./wording.ts";

/** Of each list, so that what was left alone stays on the screen. */
const MAX_LINES = 50;

const DESCRIPTIONS = {
  undo: "Put back the files that a run changed, or only the paths that you name. The default is this workspace's latest run that changed something and is not undone.",
  redo: "Reverse an undo. The default is this workspace's latest one.",
};

type UndoFlags = { json?: boolean; dryRun?: boolean; uncertain?: boolean };

export const extend: AddSubcommand = (runs, cli) => {
  subcommand(
    runs,
    "diff [id]",
    "Show what a run changed, as a patch. The default is the run that `undo` would take back.",
  )
    .option("--json", "Print JSON.")
    .action(async (id: string | undefined, flags: { json?: boolean }) => {
      const client = cli.client();
      const diff = await client.call("runs.diff", { runId: id ?? (await latestHere(client, "undo", "show")) });
      if (flags.json) return writeJson(diff);
      const patch = diff.files.map(({ patch }) => patch ?? "").join("");
      await writeOut(fstatSync(1).isCharacterDevice() ? visible(patch) : patch);
      const remarks = [
        diff.files.length === 0 && "No change of this run's is on record.",
        diff.truncated && "The patch is cut short. --json lists every file.",
        diff.undone && "This run has been undone.",
        ...gapLines(diff),
      ];
      for (const remark of remarks) if (remark) console.error("%s", remark);
    });

  for (const direction of ["undo", "redo"] as const) {
    const command = subcommand(runs, `${direction} [id] [paths...]`, DESCRIPTIONS[direction], "--dry-run src/main.ts")
      .option("--dry-run", "Show what it would do, and change nothing.")
      .option("--json", "Print JSON.");
    if (direction === "undo")
      command.option("--uncertain", "Also put back the changes that someone else may have made.");
    command.action(async (first: string | undefined, rest: string[], { json, dryRun, uncertain }: UndoFlags) => {
      const client = cli.client();
      const { runId, paths } = idAndPaths(first === undefined ? [] : [first, ...rest], process.cwd());
      const params = { runId: runId ?? (await latestHere(client, direction)), paths, dryRun };
      const result = await client.call(`runs.${direction}`, { ...params, ...(uncertain && { uncertain }) });
      if (!result.complete) cli.exitCode = EXIT.workLeft;
      if (json) return writeJson(result);
      const most = dryRun ? Infinity : MAX_LINES;
      await writeOut(
        `${restorationLines(direction, result, { commandFor: (name) => `xagent runs ${name} ${result.runId}`, paths, most }).join("\n")}\n`,
      );
    });
  }
};

async function latestHere(client: Client, direction: Direction, verb: string = direction): Promise<string> {
  const run = nextRunTo(direction, (await client.call("runs.changed", { cwd: process.cwd() })).runs);
  if (!run)
    throw usageError(
      `This workspace has no run to ${verb}. A run in a worktree or another project needs its id, and \`xagent runs\` lists those.`,
    );
  printNote(`${run.runId}: ${plainLine(run.goal, 80)}`);
  return run.runId;
}
