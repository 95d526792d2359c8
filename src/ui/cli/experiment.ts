/** What every subcommand that makes many runs does: say how many, ask, show progress, and stop so that it can resume. */

import { type Command, Option } from "commander";
import { counted } from "../../lib/text.ts";
import { EFFORTS } from "../../protocol/efforts.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { Result } from "../../runtime/method-table.ts";
import { localTime, print, printNote, table } from "../output.ts";
import { plainLine } from "../plain.ts";
import { dollars } from "../words.ts";
import { amount, upTo } from "./flags.ts";
import { confirmed } from "./input.ts";
import { ACCOUNT_STATE, type Cli, EXIT, onStopSignal, subcommand } from "./subcommand.ts";

type ExperimentRecord = Result<"eval.start">;

interface ExperimentMethods {
  start(): Promise<ExperimentRecord>;
  progress(cursor: { id: string; after: number }): Promise<Result<"eval.progress">>;
}

export interface ExperimentFlags {
  effort?: Effort;
  account?: string;
  accountState?: string;
  jobs?: number;
  maxCost?: number;
  keepWorkspaces?: boolean;
  fresh?: boolean;
  yes?: boolean;
}

export const JOBS = ["--jobs <n>", "Make this many runs at once. The default is 4.", upTo(64)] as const;

export const addExperimentFlags = (command: Command) =>
  command
    .addOption(new Option("--effort <level>", "Set how hard the model thinks.").choices(EFFORTS))
    .option("--account <name>", "Use this account of the provider.")
    .option(...ACCOUNT_STATE)
    .option("--max-cost <usd>", "Stop when all the runs together have cost this many US dollars.", amount)
    .option("--keep-workspaces", "Keep each run's folder.")
    .option("--fresh", "Start again, and do not resume an unfinished evaluation.")
    .option("-y, --yes", "Do not ask before starting.");

export const optionsOf = ({ jobs, maxCost, keepWorkspaces, fresh }: ExperimentFlags) => ({
  jobs,
  maxCostUsd: maxCost,
  keepWorkspaces,
  fresh,
});

/** Gives its id once it has ended, or undefined if the person declined. */
export async function runExperiment(
  cli: Cli,
  { lines, runs, resumes }: Pick<Result<"eval.plan">, "runs" | "resumes"> & { lines: string[] },
  flags: ExperimentFlags,
  { start, progress }: ExperimentMethods,
): Promise<string | undefined> {
  const cap = flags.maxCost
    ? `and stops at ${dollars(flags.maxCost)} in all`
    : "with no cost limit (--max-cost sets one)";
  if (resumes) lines = [...lines, `Resuming ${resumes.id}: ${resumes.done} of ${resumes.total} are done already.`];
  printNote([...lines, `This makes ${counted(runs, "run")}, ${cap}.`].join("\n"));
  if (!(await confirmed("Start?", flags))) {
    cli.exitCode = EXIT.workLeft;
    return undefined;
  }

  const { id, done: doneBefore } = await start();
  onStopSignal((signal) => {
    cli.exitCode = EXIT[signal];
    void cli.runtime().abortRuns(`It was stopped by ${signal}.`);
  });
  for (let after = 0, count = 0; ; ) {
    const { record, steps } = await progress({ id, after });
    const spent = record.spentUsd > 0 ? `  (${dollars(record.spentUsd)} so far)` : "";
    for (const { cursor, name, note } of steps) {
      after = cursor;
      if (++count > doneBefore) printNote(`[${count}/${record.total}] ${plainLine(`${name}: ${note}`, 200)}${spent}`);
    }
    if (record.status === "running") continue;
    if (record.workspaces) printNote(`The workspaces are kept in ${record.workspaces}`);
    const why = `${id} stopped after ${record.done} of ${record.total} runs. ${record.terminalReason}`;
    if (record.status !== "completed") printNote(`${why} The same command resumes it.`);
    cli.exitCode ||= { completed: EXIT.completed, interrupted: EXIT.workLeft, failed: EXIT.failed }[record.status];
    return id;
  }
}

export function addList(parent: Command, read: () => Promise<Result<"eval.list">>) {
  subcommand(parent, "list", "List the earlier ones, the newest first.", "--json")
    .option("--json", "Print JSON.")
    .action(async (flags: { json?: boolean }) => {
      const list = await read();
      const rows = list.records.map(({ id, startedAt, status, done, total, title }) => [
        ...[id, localTime(startedAt), status, `${done}/${total}`, title],
      ]);
      const heading = ["ID", "STARTED", "STATUS", "RUNS", "WHAT"];
      await print(flags, list, () => (rows.length > 0 ? table([heading, ...rows]) : "There are none.\n"));
    });
}
