import { existsSync, mkdirSync, mkdtempSync, readdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
import * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import { readJsonFile, readTextFile } from "../../lib/json.ts";
import { isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import { defineMethod } from "../../runtime/method.ts";
import { runCheck, UNWRITTEN_CHECK } from "./check.ts";
import { Conduct } from "./conduct.ts";
import { designEval } from "./design.ts";
import { EvalParams, ReportParams, SUITE_PARAMS } from "./params.ts";
import { reportOf, storedReport } from "./report.ts";
import { MAX_TRIALS, scheduleOf, trialName } from "./schedule.ts";
import { EvalReport, EvalTerms, Trial } from "./schemas.ts";
import { makeTrial } from "./trial.ts";
import { startExperiment } from "./trials/experiment.ts";
import { writeTaskFromRun } from "./trials/from-run.ts";
import { allEnded, type Bench, Lab } from "./trials/lab.ts";
import { cancelMethod, listMethod, progressMethod } from "./trials/methods.ts";
import { experimentRecords } from "./trials/records.ts";
import { ExperimentRecord, Forecast } from "./trials/schemas.ts";
import { assertSandbox, runScript } from "./trials/script.ts";
import { chooseTasks, openSuite, type Suite } from "./trials/suite.ts";
import { whyNotHere } from "./trials/task.ts";
import { layOut } from "./trials/workspace.ts";

const MAX_MEGABYTES = 500;

const Results = EvalTerms.extend({ trials: z.array(Trial) }).refine(
  ({ tasks, arms, trialsPerTask }) => tasks.length * arms.length * trialsPerTask <= MAX_TRIALS,
  `it is of over ${MAX_TRIALS} runs`,
);

/** What must be alike, each in words that show a difference. */
const ALIKE: Record<string, (terms: EvalTerms) => string | number> = {
  "xagent's version": ({ xagentVersion }) => xagentVersion,
  "the suite's hash": ({ suite }) => suite.hash,
  "the variants": ({ arms }) => arms.map(({ pinned }) => variantRefOf(pinned)).join(", "),
  "the models": ({ arms }) => arms.map(({ model }) => model).join(", "),
  "the effort": ({ arms }) => arms.map(({ effort }) => effort ?? "default").join(", "),
  "the arms' names": ({ arms }) => arms.map(({ label }) => label).join(", "),
  "the config": ({ config }) => JSON.stringify(config),
  "the tasks": ({ tasks }) => tasks.join(", "),
  "the trials for each task": ({ trialsPerTask }) => trialsPerTask,
};

const wrong = (problem: string) => new XagentError("invalid_request", problem);

async function readResults(file: string) {
  try {
    const source = Bun.file(file);
    if (source.size > MAX_MEGABYTES * 1e6) throw new Error(`it is over ${MAX_MEGABYTES} MB`);
    const { data, error } = Results.safeParse(await source.json());
    if (error) throw new Error(describeIssues(error));
    return { ...data, file };
  } catch (error) {
    throw wrong(`${file} is not the output of \`xagent eval --json\`: ${messageOf(error)}`);
  }
}

function assertAlike<Part extends EvalTerms & { file: string }>(first: Part, other: Part): Part {
  for (const [what, describe] of Object.entries(ALIKE)) {
    if (describe(first) === describe(other)) continue;
    const sides = [first, other].map((part) => `\n  ${part.file}: ${describe(part)}`).join("");
    throw wrong(`These results differ in ${what}, so they cannot be merged.${sides}`);
  }
  return first;
}

const nameFrom = (request: string) =>
  request
    .slice(0, 200)
    .toLowerCase()
    .match(/[\p{L}\p{N}]{1,12}/gu)
    ?.slice(0, 5)
    .join("-");

type Task = Suite["tasks"][number];

const Case = z.object({
  name: z.string().describe("`untouched`, `solution` or `wrong/<name>`."),
  ok: z.boolean().describe("The check passed the solution, or failed anything else."),
  output: z.string(),
});

const APPLY = `
set -e
if [ -d "$SOLUTION/files" ]; then cp -R "$SOLUTION/files/." .; fi
if [ -f "$SOLUTION/solve.sh" ]; then "$BASH" -e "$SOLUTION/solve.sh"; fi`;

function casesOf({ folder }: Task): string[] {
  const wrong = isFolder(join(folder, "wrong")) ? readdirSync(join(folder, "wrong")).sort() : [];
  const given = ["solution", ...wrong.map((name) => `wrong/${name}`)];
  return ["untouched", ...given.filter((name) => isFolder(join(folder, name)))];
}

async function tryCase(bench: Bench, task: Task, name: string): Promise<z.infer<typeof Case>> {
  const failure = await layOut(bench, task);
  if (failure) return { name, ok: false, output: failure };

  const SOLUTION = join(task.folder, name);
  if (name !== "untouched") {
    const { network, setupSeconds: seconds } = task;
    const applied = await runScript(bench, { text: APPLY, variables: { SOLUTION }, network, seconds });
    if (!applied.succeeded) return { name, ok: false, output: `It could not be applied. ${applied.output}` };
  }
  const answer = readTextFile(join(SOLUTION, "answer.md"));
  const conduct = { ...readJsonFile(join(SOLUTION, "run.json"), Conduct), answer, plan: task.plan ? answer : "" };
  const { succeeded, output } = await runCheck(bench, task, conduct);
  return { name, ok: succeeded === (name === "solution"), output };
}

export const methods = {
  "eval.plan": defineMethod({
    description: "Says what `eval.start` would do with the same parameters, and runs nothing.",
    params: EvalParams,
    result: EvalTerms.extend(Forecast.shape),
    async handle(params, { services }) {
      await using suite = await openSuite(params.suite, params.cwd, services.home);
      const design = await designEval(services, suite, params);
      return { ...design.terms, ...experimentRecords(services).forecast(design, params.fresh) };
    },
  }),

  "eval.start": defineMethod({
    description: "Starts running every arm on every task, or resumes the same evaluation, and returns at once.",
    params: EvalParams,
    result: ExperimentRecord,
    async handle(params, { services }) {
      await using held = new AsyncDisposableStack();
      const suite = held.use(await openSuite(params.suite, params.cwd, services.home));
      const design = await designEval(services, suite, params);
      const tasks = new Map(suite.tasks.map((task) => [task.name, task]));
      const trials = scheduleOf(design.terms).flatMap((entry) => {
        const task = tasks.get(entry.task);
        return task ? { ...entry, task, suite, account: params.account } : [];
      });
      return await startExperiment(services, design, params, held, (experiment) =>
        allEnded(trials.map((trial) => experiment.step(trial.name, (bench) => makeTrial(experiment, bench, trial)))),
      );
    },
  }),

  "eval.get": defineMethod({
    description: "Gives an evaluation's report, from the trials made so far.",
    params: ReportParams,
    result: EvalReport,
    handle: ({ id, trajectories }, { services }) =>
      storedReport(services, experimentRecords(services).get("eval", id), trajectories),
  }),

  "eval.wait": defineMethod({
    description: "Gives an evaluation's report once it has ended.",
    params: ReportParams,
    result: EvalReport,
    handle: async ({ id, trajectories }, { services, connection }) =>
      storedReport(services, await experimentRecords(services).wait("eval", id, connection.signal), trajectories),
  }),

  "eval.progress": progressMethod("eval"),

  "eval.cancel": cancelMethod("eval"),

  "eval.list": listMethod("eval"),

  "eval.merge": defineMethod({
    description: "Makes one report from the JSON reports of an evaluation's shards. Unlike results are refused.",
    params: z.strictObject({ files: z.array(z.string().min(1)).min(1).max(1000) }),
    result: EvalReport,
    async handle({ files }) {
      const parts = await Promise.all(files.map(readResults));
      const first = parts.reduce(assertAlike);
      const trials = new Map<string, Trial>();
      for (const part of parts) {
        for (const trial of part.trials) {
          const name = trialName(trial.task, trial.arm, trial.trial);
          if (trials.has(name)) throw wrong(`${part.file} repeats the trial ${name}. Name each shard once.`);
          trials.set(name, trial);
        }
      }
      // A task that only some machines could run is missing trials, not skipped.
      const skipped = first.skipped.filter(({ task }) =>
        parts.every((part) => part.skipped.some((s) => s.task === task)),
      );
      return reportOf({ ...EvalTerms.parse(first), skipped, shard: null }, trials);
    },
  }),

  "eval.add": defineMethod({
    description: "Turns a run into a task of a suite, from its request and the snapshot of its starting workspace.",
    params: z.strictObject({
      suite: z.string().min(1).describe("A folder, which is made if need be."),
      cwd: SUITE_PARAMS.cwd,
      runId: z.string(),
      name: z
        .string()
        .regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u, 'must be up to 64 letters, digits, ".", "-" and "_"')
        .optional()
        .describe("The default is the request's first words."),
      check: z
        .string()
        .trim()
        .min(1)
        .optional()
        .describe("The text of check.sh. Without it, a placeholder that fails."),
    }),
    result: z.object({ folder: z.string(), warnings: z.array(z.string()) }),
    async handle({ suite, cwd, runId, name, check }, { services }) {
      const { goal, workspaceRoot } = services.store.runs.get(runId);
      const parent = realPath(suite, cwd);
      const folder = join(parent, name ?? nameFrom(goal) ?? runId);
      if (existsSync(folder)) throw new XagentError("invalid_request", `${folder} exists. Choose another --name.`);

      const made = mkdirSync(parent, { recursive: true });
      const draft = mkdtempSync(join(parent, ".draft-"));
      try {
        const { warnings } = await writeTaskFromRun(services, runId, draft);
        // A suite that is kept in the project would hand the model every other check.
        const copy = join(draft, "files", relative(workspaceRoot, parent));
        if (isWithin(dirname(parent), workspaceRoot) && realPath(copy) === copy)
          rmSync(copy, { recursive: true, force: true });
        writeFileSync(join(draft, "check.sh"), check ? `${check}\n` : UNWRITTEN_CHECK);
        renameSync(draft, folder);
        return { folder, warnings };
      } catch (error) {
        rmSync(made ?? draft, { recursive: true, force: true });
        throw error;
      }
    },
  }),

  "eval.verify": defineMethod({
    description:
      "Tries each task's check, with no model: it must pass the reference solution, and fail the untouched task and each wrong one.",
    params: z.strictObject(SUITE_PARAMS),
    result: z.object({
      ok: z.boolean(),
      tasks: z.array(z.object({ task: z.string(), skipped: z.string().nullable(), cases: z.array(Case) })),
    }),
    async handle(params, { services, connection }) {
      await assertSandbox(services);
      await using suite = await openSuite(params.suite, params.cwd, services.home);
      await using lab = new Lab(services, connection.signal, params.jobs);
      const tasks = await allEnded(
        chooseTasks(suite, params.tasks, params.except).map(async (task) => {
          const skipped = whyNotHere(task, services.env.PATH) ?? null;
          const cases = (skipped ? [] : casesOf(task)).map((name) =>
            lab.atBench((bench) => tryCase(bench, task, name)),
          );
          return { task: task.name, skipped, cases: await allEnded(cases) };
        }),
      );
      return { ok: tasks.every(({ cases }) => cases.every(({ ok }) => ok)), tasks };
    },
  }),
};
