import { Option } from "commander";
import { counted } from "../../../lib/text.ts";
import { EFFORTS } from "../../../protocol/efforts.ts";
import type { Effort } from "../../../protocol/run-config.ts";
import type { Params, Result } from "../../../runtime/method-table.ts";
import { upTo } from "../../../ui/cli/flags.ts";
import { type AddSubcommand, type Cli, example, usageError } from "../../../ui/cli/subcommand.ts";
import { addExperimentFlags, addList, carryOut, type ExperimentFlags, JOBS, optionsOf } from "../experiment.ts";
import { addAdopt } from "../refine/adopt.ts";
import { present } from "../refine/present.ts";

interface Flags extends ExperimentFlags {
  scope?: string;
  k?: number;
  mode?: "parallel" | "sequential";
  model?: string;
  improverModel?: string;
  improverEffort?: Effort;
  improverAccount?: string;
  json?: boolean;
}

export const add: AddSubcommand = (program, cli) => {
  const command = program
    .command("refine")
    .description("propose a better variant from the agent's own runs on one task")
    .argument("<task|runId>", "a task's folder, a shipped task as coding/<name>, or a run's id")
    .option("--scope <scope>", "the variant to refine (required); its head moves only with `refine adopt`")
    .option("--k <n>", "proposals of each kind; it makes 7k + 2 runs (default: 3)", upTo(16))
    .addOption(new Option("--mode <mode>", "one wide step, or k steps").choices(["parallel", "sequential"]))
    .option("--model <provider/id>", "the model of the executions")
    .option("--improver-model <provider/id>", "the model of the other runs (default: the same)")
    .addOption(new Option("--improver-effort <level>", "their effort").choices(EFFORTS))
    .option("--improver-account <name>", "their account")
    .option(...JOBS)
    .option("--json", "print the result as JSON")
    .addHelpText(...example("refine evals/fix-rounding --scope team --k 2"));
  addExperimentFlags(command).action((task: string, flags: Flags) => refine(cli, task, flags));

  addAdopt(command, cli);
  command
    .command("show <id>")
    .addHelpText(...example("refine show refine_5d2c0b7e91a4f368"))
    .description("an earlier refinement's ledger and result")
    .option("--json", "as JSON")
    .action(async (id: string, flags: { json?: boolean }) =>
      present(await cli.client().call("refine.get", { id }), flags),
    );
  addList("refine", command, cli);
};

async function refine(cli: Cli, task: string, flags: Flags) {
  const { scope, k, mode, model, effort, account } = flags;
  if (scope === undefined) throw usageError("Name the variant to refine with --scope. A new name starts from none.");
  const improver = { model: flags.improverModel, effort: flags.improverEffort, account: flags.improverAccount };
  const params: Params<"refine.plan"> = { task, scope, k, mode, model, effort, account, improver, ...optionsOf(flags) };
  const client = cli.client(flags);
  const plan = await client.call("refine.plan", params);
  const id = await carryOut(cli, "refine", { ...plan, lines: describe(plan) }, flags, () =>
    client.call("refine.start", params),
  );
  if (id) await present(await client.call("refine.get", { id }), flags);
}

const describe = ({ scope, base, task, k, mode, executor, improver, warnings }: Result<"refine.plan">) => [
  `Refining ${base ? `${scope}@${base}` : `the new scope ${scope}`} on ${task.name}, with k = ${k}, ${mode}:`,
  `  ${counted(4 * k, "execution")} on ${executor.model}`,
  `  ${3 * k} improver runs, 1 selection and 1 reflection on ${improver.model}`,
  ...warnings,
];
