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
  const description = "look for faults in the uncommitted work, or in another change; exits 3 on a high finding";
  addReviewFlags(subcommand(program, "review", description, "--base main"))
    .option("--cwd <dir>", "a folder of the project")
    .option("--json", "print one event a line, then one result line")
    .option("--max-tool-calls <n>", "tool calls for each part (default: 320; 0 is no limit)", count)
    .option("--max-minutes <n>", "minutes for each part (default: 60)", amount)
    .option("--max-cost <usd>", "cost of the whole review", amount)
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
