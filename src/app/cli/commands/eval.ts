import { type Command, InvalidArgumentError } from "commander";
import { counted } from "../../../lib/text.ts";
import type { Params, Result } from "../../../runtime/method-table.ts";
import { collect, upTo } from "../../../ui/cli/flags.ts";
import { type AddSubcommand, type Cli, example, usageError } from "../../../ui/cli/subcommand.ts";
import { addAdd } from "../eval/add.ts";
import { addReportFlags, assertPageCanBeWritten, present, type ReportFlags } from "../eval/present.ts";
import { addSuiteFlags, type SuiteFlags, suiteOf } from "../eval/suite-flags.ts";
import { addVerify } from "../eval/verify.ts";
import { addExperimentFlags, addList, carryOut, type ExperimentFlags, optionsOf } from "../experiment.ts";

interface Flags extends SuiteFlags, ExperimentFlags, ReportFlags {
  variant?: string[];
  model?: string[];
  trials?: number;
  shard?: { index: number; count: number };
}

function parseShard(text: string) {
  const [index = 0, count = 0] = /^(\d+)\/(\d+)$/.exec(text.trim())?.slice(1).map(Number) ?? [];
  if (index >= 1 && index <= count) return { index, count };
  throw new InvalidArgumentError("It must be like 2/4, for the second of four; the first is 1/4.");
}

export const add: AddSubcommand = (program, cli) => {
  const command = addSuiteFlags(program.command("eval"))
    .description("measure variants and models on a suite of tasks")
    .option("--model <provider/id>", "a model to measure (required, repeatable)", collect)
    .option("--variant <scope[@version]>", "a variant to measure, or none (repeatable)", collect)
    .option("--trials <n>", "runs of each arm on each task (default: 3)", upTo(1000))
    .option("--shard <i/n>", "make only that part of the runs, for `eval merge`", parseShard)
    .addHelpText(...example("eval coding --variant none --variant team --model ollama/qwen3"));
  addReportFlags(addExperimentFlags(command)).action((suite: string, flags: Flags) => evaluate(cli, suite, flags));

  addReports(command, cli);
  addList("eval", command, cli);
  addAdd(command, cli);
  addVerify(command, cli);
};

async function evaluate(cli: Cli, suite: string, flags: Flags) {
  const { model: models, variant: variants, effort, account, trials, shard } = flags;
  if (!models) throw usageError("An evaluation needs its model named: add --model <provider/id>.");
  const params: Params<"eval.plan"> = {
    ...suiteOf(suite, flags),
    ...optionsOf(flags),
    ...{ models, variants, effort, account, trials, shard },
  };
  const client = cli.client(flags);
  const plan = await client.call("eval.plan", params);
  assertPageCanBeWritten(flags);
  const id = await carryOut(cli, "eval", { ...plan, lines: describe(plan) }, flags, () =>
    client.call("eval.start", params),
  );
  // A shard's report is all that a merge will have.
  if (id) await present(cli, await client.call("eval.get", { id, trajectories: !!(flags.html || shard) }), flags);
}

function describe({ suite, tasks, skipped, arms, trialsPerTask, shard }: Result<"eval.plan">): string[] {
  const sizes = [
    counted(tasks.length - skipped.length, "task"),
    counted(arms.length, "arm"),
    counted(trialsPerTask, "trial"),
  ];
  return [
    `${suite.name}: ${sizes.join(" × ")}${shard ? `, shard ${shard.index} of ${shard.count}` : ""}`,
    ...arms.map(({ pinned, model }) => `  ${pinned ? `${pinned.scope}@${pinned.version}` : "no variant"} on ${model}`),
    ...skipped.map(({ task, reason }) => `Skipping ${task}: ${reason}.`),
  ];
}

function addReports(parent: Command, cli: Cli) {
  addReportFlags(
    parent.command("show <id>").addHelpText(...example("eval show eval_5d2c0b7e91a4f368 --html report.html")),
  )
    .description("an earlier evaluation's report")
    .action(async (id: string, flags: ReportFlags) =>
      present(cli, await cli.client().call("eval.get", { id, trajectories: !!flags.html }), flags),
    );
  addReportFlags(parent.command("merge <files...>").addHelpText(...example("eval merge shard-1.json shard-2.json")))
    .description("one report from the --json output of each shard")
    .action(async (files: string[], flags: ReportFlags) =>
      present(cli, await cli.client().call("eval.merge", { files }), flags),
    );
}
