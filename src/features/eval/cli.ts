/** `xagent eval`. */

import { accessSync, constants, statSync, writeFileSync } from "node:fs";
import { dirname, resolve } from "node:path";
import { type Command, InvalidArgumentError } from "commander";
import { messageOf } from "../../lib/errors.ts";
import { counted } from "../../lib/text.ts";
import type { Result } from "../../runtime/method-table.ts";
import {
  addExperimentFlags,
  addList,
  type ExperimentFlags,
  JOBS,
  optionsOf,
  runExperiment,
} from "../../ui/cli/experiment.ts";
import { collect, upTo } from "../../ui/cli/flags.ts";
import { type AddSubcommand, type Cli, EXIT, example, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { print, printNote, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";
import { reportPage } from "./report-page.ts";
import type { EvalReport } from "./schemas.ts";
import { armRows, caveats, checkSuffix, headline, verdict } from "./wording.ts";

interface Flags extends SuiteFlags, ExperimentFlags, ReportFlags {
  variant?: string[];
  model?: string[];
  until?: boolean;
  attempts?: number[];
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
    .description("Measure variants and models on a suite of tasks.")
    .option(
      "-m, --model <provider/id>",
      "Measure this model. You must give at least one, and you can repeat it.",
      collect,
    )
    .option(
      "--variant <scope[@version]>",
      "Measure this variant, or `none` for the plain agent. You can repeat it.",
      collect,
    )
    .option("--until", "Also measure runs that go on until the task's own `until` command passes.")
    .option(
      "--attempts <n>",
      "Also measure such runs with n attempts each. You can repeat it.",
      (text: string, earlier: number[] = []) => [...earlier, upTo(50)(text)],
    )
    .option("--trials <n>", "Run each model and variant this many times on each task. The default is 3.", upTo(1000))
    .option("--shard <i/n>", "Make only part i of n of the runs. `xagent eval merge` joins the parts.", parseShard)
    .addHelpText(...example("eval coding --variant none --variant team --model ollama/qwen3"));
  addReportFlags(addExperimentFlags(command)).action((suite: string, flags: Flags) => evaluate(cli, suite, flags));

  addReports(command, cli);
  addList(command, () => cli.client().call("eval.list", {}));
  addAddTask(command, cli);
  addVerify(command, cli);
};

async function evaluate(cli: Cli, suite: string, flags: Flags) {
  const { model: models, variant: variants, effort, account, trials, shard, until, attempts } = flags;
  if (!models) throw usageError("An evaluation needs its model named: add --model <provider/id>.");
  const arms = { models, variants, until, attempts };
  const params = { ...suiteOf(suite, flags), ...optionsOf(flags), ...arms, effort, account, trials, shard };
  const client = cli.client(flags);
  const plan = await client.call("eval.plan", params);
  assertPageCanBeWritten(flags);
  const id = await runExperiment(cli, { ...plan, lines: describe(plan) }, flags, {
    start: () => client.call("eval.start", params),
    progress: (cursor) => client.call("eval.progress", cursor),
  });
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
    ...arms.map(({ pinned, model, attempts }) => {
      return `  ${pinned ? `${pinned.scope}@${pinned.version}` : "no variant"} on ${model}${checkSuffix(attempts)}`;
    }),
    ...skipped.map(({ task, reason }) => `Skipping ${task}: ${reason}.`),
  ];
}

function addReports(parent: Command, cli: Cli) {
  const command = (usage: string, description: string, sample: string) =>
    addReportFlags(subcommand(parent, usage, description, sample));
  command("show <id>", "Show an earlier evaluation's report.", "eval_5d2c0b7e91a4f368 --html report.html").action(
    async (id: string, flags: ReportFlags) =>
      present(cli, await cli.client().call("eval.get", { id, trajectories: !!flags.html }), flags),
  );
  command(
    "merge <files...>",
    "Make one report from the --json output of each shard.",
    "shard-1.json shard-2.json",
  ).action(async (files: string[], flags: ReportFlags) =>
    present(cli, await cli.client().call("eval.merge", { files }), flags),
  );
}

interface ReportFlags {
  json?: boolean;
  html?: string;
}

const addReportFlags = (command: Command) =>
  command
    .option("--json", "Print the report as JSON.")
    .option("--html <file>", "Also write the report as one HTML page, with every step of each run.");

/** Called before the runs are paid for. */
function assertPageCanBeWritten({ html }: ReportFlags) {
  if (html === undefined) return;
  try {
    const path = resolve(html);
    const found = statSync(path, { throwIfNoEntry: false });
    if (found?.isDirectory()) throw new Error("it is a folder");
    accessSync(found ? path : dirname(path), constants.W_OK);
  } catch (error) {
    throw usageError(`--html ${html} cannot be written (${messageOf(error)}). Name a file in a folder that exists.`);
  }
}

function reportText(report: EvalReport): string {
  const paragraphs = [[headline(report)], report.differences.map(verdict), caveats(report)];
  const [first, ...rest] = paragraphs.filter((lines) => lines.length > 0).map((lines) => `${lines.join("\n")}\n`);
  return [first, table(armRows(report)), ...rest].join("\n");
}

async function present(cli: Cli, report: EvalReport, flags: ReportFlags) {
  await print(flags, report, reportText);
  const nothingMeasured = report.trials.length > 0 && report.arms.every(({ passRate }) => passRate === null);
  cli.exitCode ||= report.missing > 0 ? EXIT.workLeft : nothingMeasured ? EXIT.failed : EXIT.completed;
  if (flags.html === undefined) return;
  assertPageCanBeWritten(flags);
  writeFileSync(flags.html, reportPage(report));
  printNote(`Wrote ${flags.html}`);
}

const addAddTask: AddSubcommand = (parent, cli) => {
  const description = "Turn a run into a task, from its request and its starting workspace.";
  subcommand(parent, "add <suite> <runId>", description, "./suite run_8c1e5b7a9d0f2c34 --check 'npm test'")
    .option("--name <name>", "Name the task's folder. The default is the request's first words.")
    .option("--check <command>", "Set the command that the task's check.sh runs, such as 'npm test'.")
    .option("--json", "Print JSON.")
    .action(
      async (suite: string, runId: string, { json, ...flags }: { name?: string; check?: string; json?: true }) => {
        const added = await cli.client().call("eval.add", { suite, runId, ...flags });
        if (json) return writeJson(added);
        await writeOut(plain(`Added ${added.folder}\n`));
        for (const warning of added.warnings) printNote(warning);
        if (!flags.check) printNote("Now write its check.sh. Until then the task is skipped.");
      },
    );
};

const addVerify: AddSubcommand = (parent, cli) => {
  const description =
    "Test a suite without a model. Each check must fail on the untouched task, and pass on its solution.";
  addSuiteFlags(subcommand(parent, "verify", description, "./suite"))
    .option("--json", "Print JSON.")
    .action(async (suite: string, flags: SuiteFlags & { json?: boolean }) => {
      const result = await cli.client().call("eval.verify", suiteOf(suite, flags));
      await print(flags, result, () => result.tasks.map(describeVerified).join(""));
      if (!result.ok) cli.exitCode = EXIT.failed;
    });
};

function describeVerified({ task, skipped, cases }: Result<"eval.verify">["tasks"][number]): string {
  if (skipped) return `skip  ${task}: ${skipped}\n`;
  const bad = cases.filter(({ ok }) => !ok);
  const unproven = cases.some(({ name }) => name === "solution") ? "" : " (no solution/ shows that it can pass)";
  if (bad.length === 0) return `ok    ${task}${unproven}\n`;
  return bad
    .map(({ name, output }) => {
      const expected = name === "solution" ? "pass" : "fail";
      return `FAIL  ${task}: the check should ${expected} on ${name}\n${output && `${output.replace(/^/gm, "      ")}\n`}`;
    })
    .join("");
}

interface SuiteFlags {
  task?: string[];
  except?: string[];
  jobs?: number;
}

const addSuiteFlags = (command: Command) =>
  command
    .argument("<suite>", "Name a folder of tasks, or a built-in suite: coding or planning.")
    .option("--task <name>", "Run only this task. You can repeat it.", collect)
    .option("--except <name>", "Leave this task out. You can repeat it.", collect)
    .option(...JOBS);

const suiteOf = (suite: string, { task, except, jobs }: SuiteFlags) => ({ suite, tasks: task, except, jobs });
