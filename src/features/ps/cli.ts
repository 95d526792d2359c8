/** `xagent ps`. */

import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { table, writeJson, writeOut } from "../../ui/output.ts";
import { plainLine } from "../../ui/plain.ts";
import type { ListedRun } from "./schemas.ts";
import { figuresOf, HEADINGS, NOTHING_LISTED, placeOf, summaryOf } from "./wording.ts";

const NAME_COLUMNS = 40;

export const add: AddSubcommand = (program, cli) => {
  subcommand(
    program,
    "ps",
    "List the runs that wait for you or are working, in every project. The last ten that ended in the past day follow them.",
    "--json",
  )
    .option("--json", "Print JSON.")
    .action(async (flags: { json?: boolean }) => {
      const { runs } = await cli.client().call("ps.list", {});
      if (flags.json) return writeJson({ runs });
      const { columns } = process.stdout;
      return writeOut((columns ? asGroups(runs, columns) : asTable(runs)) || `${NOTHING_LISTED}\n`);
    });
};

/** One line for each run, for a pipe. */
const asTable = (runs: ListedRun[]) =>
  table(
    runs.map((run) => [
      run.runId,
      run.state,
      plainLine(run.name, NAME_COLUMNS),
      placeOf(run),
      ...figuresOf(run),
      summaryOf(run),
    ]),
  );

/** A screen has no room for that many columns. */
const asGroups = (runs: ListedRun[], columns: number) =>
  [...Map.groupBy(runs, ({ state }) => state)]
    .map(([state, group]) => {
      const lines = group.flatMap((run) => {
        const facts = [run.runId, ...figuresOf(run), placeOf(run)].filter(Boolean).join(" · ");
        const indented = [summaryOf(run), facts].map((text) => `    ${plainLine(text, columns - 4)}`);
        return [`  ${plainLine(run.name, columns - 2)}`, ...indented];
      });
      return `${HEADINGS[state]}\n${lines.join("\n")}\n`;
    })
    .join("\n");
