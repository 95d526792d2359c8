/** `xagent review`. */

import type { RunEvent } from "../../protocol/events.ts";
import type { RunRecord } from "../../protocol/records.ts";
import { addUsage, type Usage } from "../../protocol/usage.ts";
import { amount, count, type LimitFlags, limitsOf } from "../../ui/cli/flags.ts";
import { followRun } from "../../ui/cli/follow-run.ts";
import { narrate, openProgress } from "../../ui/cli/progress.ts";
import { type AddSubcommand, EXIT, subcommand } from "../../ui/cli/subcommand.ts";
import { writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";
import { usageSummary } from "../../ui/words.ts";
import { addReviewFlags, paramsOf, type ReviewFlags } from "./flags.ts";
import { Report } from "./schemas.ts";
import { outcomeText } from "./wording.ts";

type Flags = ReviewFlags & LimitFlags & { json?: boolean; cwd?: string };

export const add: AddSubcommand = (program, cli) => {
  const description =
    "Look for faults in your uncommitted work, or in another change. The exit code is 3 if a finding has high severity.";
  addReviewFlags(subcommand(program, "review", description, "--base main"))
    .option("--cwd <dir>", "Review the project that this folder is in.")
    .option("--json", "Print each event as a line of JSON, and end with one result line.")
    .option(
      "--max-tool-calls <n>",
      "Allow this many tool calls for each part of a large change. The default is 320, and 0 means no limit.",
      count,
    )
    .option("--max-minutes <n>", "Allow this many minutes for each part. The default is 60.", amount)
    .option("--max-cost <usd>", "Stop when the whole review has cost this many US dollars.", amount)
    .action(async (flags: Flags) => {
      const say = flags.json ? undefined : await openProgress();
      const narrator = say && narrate(say);
      const usages = new Map<string, Usage>();
      async function show(event: RunEvent) {
        if (event.type === "usage.updated") usages.set(event.runId, event.usage);
        // A later part is a child run, whose steps are shown like the first part's.
        narrator?.({ ...event, parentRunId: undefined });
      }
      let runId = "";
      const exitCode = await followRun(
        cli.runtime(),
        !!flags.json,
        async (client) => {
          const params = { ...paramsOf(flags), cwd: flags.cwd, limits: limitsOf(flags) };
          ({ runId } = await client.call("reviews.start", params));
          return { runId };
        },
        say && show,
      );
      const record = runId && (await cli.client().call("runs.find", { runId }));
      if (record && say) await writeOut(`${plain(outcomeText(record))}\n`);
      if (usages.size > 0) say?.("info", usageSummary([...usages.values()].reduce(addUsage)));
      cli.exitCode = record && exitCode < EXIT.SIGHUP ? exitCodeFor(record) : exitCode;
    });
};

/** 3 means a high finding and nothing else, so a review that ran out of budget fails. */
function exitCodeFor({ output }: RunRecord): number {
  const report = Report.safeParse(output).data;
  if (report?.findings.some(({ severity }) => severity === "high")) return EXIT.workLeft;
  return report && !report.incomplete ? EXIT.completed : EXIT.failed;
}
