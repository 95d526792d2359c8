/** `xagent refine`. */

import { Option } from "commander";
import { counted } from "../../lib/text.ts";
import type { FileChange } from "../../protocol/changes.ts";
import { EFFORTS } from "../../protocol/efforts.ts";
import type { Effort } from "../../protocol/run-config.ts";
import type { Params, Result } from "../../runtime/method-table.ts";
import {
  addExperimentFlags,
  addList,
  type ExperimentFlags,
  JOBS,
  optionsOf,
  runExperiment,
} from "../../ui/cli/experiment.ts";
import { upTo } from "../../ui/cli/flags.ts";
import { confirmed } from "../../ui/cli/input.ts";
import { type AddSubcommand, type Cli, EXIT, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { patchText, print, printNote, table, writeOut } from "../../ui/output.ts";
import { visible } from "../../ui/plain.ts";
import { dollars } from "../../ui/words.ts";
import type { LedgerEntry, Refinement } from "./schemas.ts";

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
  const command = subcommand(
    program,
    "refine",
    "Propose a better variant from the agent's own runs on one task.",
    "evals/fix-rounding --scope team --k 2",
  )
    .argument("<task|runId>", "Name a task's folder, a built-in task as `coding/<name>`, or a run's id.")
    .option(
      "--scope <scope>",
      "Name the variant to refine. This is required. The variant changes only when you run `xagent refine adopt`.",
    )
    .option("--k <n>", "Make this many proposals of each kind, in 7k + 2 runs. The default is 3.", upTo(16))
    .addOption(
      new Option(
        "--mode <mode>",
        "Make the proposals side by side in one step, or in k steps that build on each other.",
      ).choices(["parallel", "sequential"]),
    )
    .option("-m, --model <provider/id>", "Use this model for the runs that do the task.")
    .option(
      "--improver-model <provider/id>",
      "Use this model for the runs that propose and choose changes. The default is the same model.",
    )
    .addOption(new Option("--improver-effort <level>", "Set the effort of those runs.").choices(EFFORTS))
    .option("--improver-account <name>", "Set the account of those runs.")
    .option(...JOBS)
    .option("--json", "Print the result as JSON.");
  addExperimentFlags(command).action((task: string, flags: Flags) => refine(cli, task, flags));

  addAdopt(command, cli);
  subcommand(command, "show <id>", "Show an earlier refinement's runs and result.", "refine_5d2c0b7e91a4f368")
    .option("--json", "Print JSON.")
    .action(async (id: string, flags: { json?: boolean }) =>
      print(flags, await cli.client().call("refine.get", { id }), refinementText),
    );
  addList(command, () => cli.client().call("refine.list", {}));
};

async function refine(cli: Cli, task: string, flags: Flags) {
  const { scope, k, mode, model, effort, account } = flags;
  if (scope === undefined) throw usageError("Name the variant to refine with --scope. A new name starts from none.");
  const improver = { model: flags.improverModel, effort: flags.improverEffort, account: flags.improverAccount };
  const params: Params<"refine.plan"> = { task, scope, k, mode, model, effort, account, improver, ...optionsOf(flags) };
  const client = cli.client(flags);
  const plan = await client.call("refine.plan", params);
  const id = await runExperiment(cli, { ...plan, lines: describe(plan) }, flags, {
    start: () => client.call("refine.start", params),
    progress: (cursor) => client.call("refine.progress", cursor),
  });
  if (id) await print(flags, await client.call("refine.get", { id }), refinementText);
}

const describe = ({ scope, base, task, k, mode, executor, improver, warnings }: Result<"refine.plan">) => [
  `Refining ${base ? `${scope}@${base}` : `the new scope ${scope}`} on ${task.name}, with k = ${k}, ${mode}:`,
  `  ${counted(4 * k, "execution")} on ${executor.model}`,
  `  ${3 * k} improver runs, 1 selection and 1 reflection on ${improver.model}`,
  ...warnings,
];

const addAdopt: AddSubcommand = (parent, cli) => {
  subcommand(
    parent,
    "adopt <id>",
    "Show a refinement's diff, and then make its result the variant's current version.",
    "refine_5d2c0b7e91a4f368",
  )
    .option("--candidate <n>", "Adopt this candidate, in place of the one that was selected.", upTo(16))
    .option("-y, --yes", "Do not ask first.")
    .option("--json", "Print JSON.")
    .action(async (id: string, { candidate, ...flags }: { candidate?: number; yes?: boolean; json?: boolean }) => {
      const client = cli.client();
      const preview = await client.call("refine.adopt", { id, candidate });
      const { scope, version, head, headHasMoved, files, lessons } = preview;
      await (flags.json ? printNote : writeOut)(
        `${diffText(files)}\nLessons for the library:\n${visible(lessons)}\n\n`,
      );
      if (headHasMoved)
        printNote(`The head of ${scope} has moved since ${id} started. The diff shows what would be undone.`);
      if (!(await confirmed(`Make ${scope}@${version} the head?`, flags))) {
        cli.exitCode = EXIT.workLeft;
        return;
      }
      const adopted = await client.call("refine.adopt", { id, candidate, head });
      const done = `The head is now ${scope}@${version}. Test it on other tasks:\n  ${adopted.evalCommand}\n`;
      await print(flags, adopted, () => done);
    });
};

const NOUNS = { execution: "execution", improver: "improver run", selection: "selection", reflection: "reflection" };

/** A person agrees to this text, so nothing in it is dropped. */
const diffText = (files: FileChange[]) => visible(patchText(files));

function ledgerText(ledger: LedgerEntry[]): string {
  const rows = ledger.map(({ name, version, runId, terminalCode, usage, retried, problem }) => [
    name,
    version?.slice(0, 8) ?? "-",
    runId,
    dollars(usage.costUsd),
    problem ? `invalid twice: ${problem}` : `${terminalCode}${retried ? ", after a retry" : ""}`,
  ]);
  const counts = Object.entries(NOUNS).map(([kind, noun]) =>
    counted(ledger.filter((entry) => entry.kind === kind).length, noun),
  );
  return `${table([["STEP", "VERSION", "RUN", "COST", "ENDED"], ...rows])}${counts.join(", ")}.`;
}

function outcomeText({ record, scope, selected, candidates, evalCommand }: Refinement): string[] {
  if (record.status !== "completed") return [`${record.id} is ${record.status}, and has no result yet.`];
  const adopt = `xagent refine adopt ${record.id}`;
  if (!selected)
    return [`The selector made no valid choice. Choose yourself:\n  ${adopt} --candidate <1 to ${candidates.length}>`];
  if (!evalCommand) return [`The selector chose ${selected.name}, which changes nothing. ${selected.reason}`];
  return [
    `Selected ${selected.name}, ${scope}@${selected.version}. ${selected.reason}`,
    diffText(selected.files).trimEnd(),
    `No check was run, so this is a proposal and not a measured gain. Test it on other tasks:\n  ${evalCommand}`,
    `To make it the head:\n  ${adopt}`,
  ];
}

function refinementText(refinement: Refinement): string {
  const lessons = refinement.lessons ? [`Lessons:\n${refinement.lessons}`] : [];
  return `${[ledgerText(refinement.ledger), ...lessons, ...outcomeText(refinement)].join("\n\n")}\n`;
}
