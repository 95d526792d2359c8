/**
 * An evaluation: decide what to measure, put the trials in order, and make each one. A trial is a fresh workspace,
 * a probe, then the task's check.
 */

import { mkdtempSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { readTextFile } from "../../lib/json.ts";
import { version } from "../../lib/version.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { NO_USAGE } from "../../protocol/usage.ts";
import type { Services } from "../../runtime/services.ts";
import { isSwitchedOn } from "../../runtime/switches.ts";
import type { Store } from "../../store/store.ts";
import { planConfig } from "../plan/index.ts";
import { assertPluginsTrusted, resolveVariant } from "../variants/index.ts";
import { webConfig } from "../web/index.ts";
import type { Arm, EvalParams, EvalSpec, Trial } from "./schemas.ts";
import type { Experiment } from "./trials/experiment.ts";
import { pathsToHide } from "./trials/hidden.ts";
import { type EndedRun, resolveTrialModel, runProbe, unrelatedFailure } from "./trials/probe.ts";
import type { StepOutcome } from "./trials/records.ts";
import { chooseTasks, hashTree, type Suite, type SuiteTask, whyTaskCannotRun } from "./trials/suite.ts";
import { assertSandbox, runScript, setUpWorkspace, type TrialDir, waitForAll } from "./trials/trial-dir.ts";
import { checkSuffix } from "./wording.ts";

export const MAX_TRIALS = 100_000;

export const UNWRITTEN_CHECK = `# Replace this with commands that exit 0 only if the task was done. They run in the workspace.
exit 1
`;

/** Refuses, before any run, what would fail in every one. */
export async function prepareEval(services: Services, suite: Suite, params: EvalParams) {
  await assertSandbox(services);
  const tasks = chooseTasks(suite, params.tasks, params.except);
  const skipped = tasks.flatMap((task) => {
    const isUnwritten = readTextFile(task.check) === UNWRITTEN_CHECK;
    const lacksUntil = (params.until || !!params.attempts?.length) && !task.until;
    const reason =
      (isUnwritten && "its check.sh is still to be written") ||
      (lacksUntil && 'its task.json has no "until" command for the model to see') ||
      whyTaskCannotRun(task, services.env.PATH);
    return reason ? { task: task.name, reason } : [];
  });
  if (skipped.length === tasks.length) {
    const reasons = skipped.map(({ task, reason }) => `\n- ${task}: ${reason}`).join("");
    throw invalidRequest(`No task of ${suite.name} can run here.${reasons}`);
  }
  // Throws if the suite cannot be hidden.
  pathsToHide(services, [suite.folder], { folder: suite.folder, hide: [] });

  const arms = await armsOf(services, params);
  // A probe would run without an untrusted plugin, and the report would name a variant that was not measured.
  for (const { pinned } of arms) if (pinned) assertPluginsTrusted(services, pinned);
  if (tasks.length * arms.length * params.trials > MAX_TRIALS)
    throw invalidRequest(`That is over ${MAX_TRIALS} runs. Ask for fewer trials, arms or tasks.`);
  const spec: EvalSpec = {
    xagentVersion: version,
    suite: { name: suite.name, hash: suite.hash },
    tasks: tasks.map(({ name }) => name),
    skipped,
    trialsPerTask: params.trials,
    shard: params.shard ?? null,
    arms,
    config: configOf(services),
  };
  const title = `${suite.name}: ${arms.map(({ label }) => label).join(", ")}`;
  return { kind: "eval" as const, title, spec, total: scheduleOf(spec).length };
}

async function armsOf(services: Services, params: EvalParams): Promise<Arm[]> {
  const variants = (params.variants ?? [services.userConfig().variant ?? "none"]).map((name) =>
    name.trim().toLowerCase(),
  );
  const models = await Promise.all(
    params.models.map((model) => resolveTrialModel(services, { ...params, model }, params.maxCostUsd)),
  );
  const seen = new Map<string, number>();
  const checks = [undefined, ...(params.until ? [1] : []), ...(params.attempts ?? [])];
  return models.flatMap(({ model, effort }) =>
    variants.flatMap((variant) =>
      checks.map((attempts) => {
        const plain = models.length === 1 ? variant : variants.length === 1 ? model : `${variant} on ${model}`;
        const name = plain + checkSuffix(attempts);
        // An arm given twice shows how far apart chance alone puts two results.
        const count = (seen.get(name) ?? 0) + 1;
        seen.set(name, count);
        const label = count > 1 ? `${name} #${count}` : name;
        return { label, variant, pinned: resolveVariant(services, variant), model, effort, attempts };
      }),
    ),
  );
}

const BUDGETS = ["toolCalls", "minutes", "newTokens", "costUsd", "compactions", "slices"] as const;

/** The settings that affect a probe, where they differ from the default. */
function configOf(services: Services): EvalSpec["config"] {
  const config = services.userConfig();
  const { limits, sandbox } = config;
  const settings = [
    ...BUDGETS.map((key) => [`limits.${key}`, limits[key]]),
    ["sandbox.network", Array.isArray(sandbox.network) && sandbox.network.length === 0 ? undefined : sandbox.network],
    ["plan.shell", planConfig.read(config)?.shell === false ? false : undefined],
    ["web", isSwitchedOn(services, "web") ? undefined : false],
    ["web.search", webConfig.read(config)?.search],
  ];
  return Object.fromEntries(settings.filter(([, value]) => value !== undefined));
}

export const trialName = (task: string, arm: string, trial: number) => `${task} · ${arm} · ${trial}`;

/**
 * The trials to make, in order. The arms of a task stay together, in time and in one shard, so that a slow hour or
 * machine is the same for all of them, and an evaluation that stops early still has pairs.
 */
export function scheduleOf({ tasks, skipped, arms, trialsPerTask, shard }: EvalSpec) {
  const { index, count } = shard ?? { index: 1, count: 1 };
  const leftOut = new Set(skipped.map(({ task }) => task));
  return Array.from({ length: trialsPerTask }, (_, round) => tasks.map((task) => ({ task, trial: round + 1 })))
    .flat()
    .filter(({ task }, place) => place % count === index - 1 && !leftOut.has(task))
    .flatMap(({ task, trial }) => arms.map((arm) => ({ task, arm, trial, name: trialName(task, arm.label, trial) })));
}

interface TrialRequest {
  suite: Suite;
  task: SuiteTask;
  arm: Arm;
  trial: number;
  account: string | undefined;
}

const NO_RUN = { terminalCode: null, usage: NO_USAGE, seconds: 0, hookRefusals: 0, runId: null, sessionId: null };

/** Makes every trial that the experiment has not stored yet. */
export function runTrials(experiment: Experiment, suite: Suite, spec: EvalSpec, account: string | undefined) {
  const tasks = new Map(suite.tasks.map((task) => [task.name, task]));
  return waitForAll(
    scheduleOf(spec).flatMap(({ name, ...entry }) => {
      const task = tasks.get(entry.task);
      return task ? experiment.step(name, (dir) => makeTrial(experiment, dir, { ...entry, task, suite, account })) : [];
    }),
  );
}

async function makeTrial(experiment: Experiment, dir: TrialDir, request: TrialRequest): Promise<StepOutcome<Trial>> {
  const { task, arm, trial } = request;
  const found = await attempt(experiment, dir, request);
  if ((await hashTree(task.folder)) !== task.hash)
    throw invalidRequest(`${task.folder} changed during the evaluation. Start it again.`);
  return {
    result: { task: task.name, arm: arm.label, variant: arm.variant, model: arm.model, trial, ...found },
    note: found.outcome.replace("_", " "),
    redo: found.outcome !== "pass" && found.outcome !== "fail",
  };
}

async function attempt(experiment: Experiment, dir: TrialDir, { suite, task, arm, account }: TrialRequest) {
  const { services } = dir;
  const failure = await setUpWorkspace(dir, task);
  if (failure) return { outcome: "error" as const, output: failure, ...NO_RUN };

  const hide = pathsToHide(services, [suite.folder], task);
  const ended = await runProbe(experiment, dir, {
    task,
    trialModel: { ...arm, account },
    variant: arm.pinned,
    hide,
    attempts: arm.attempts,
  });
  const { record, usage, seconds } = ended;
  const { terminalCode, runId, sessionId } = record;
  const refusals = services.store.events.ofTypes(sessionId, ["tool.refused"]);
  const hookRefusals = refusals.filter(({ code }) => code === "hook").length;
  const run = { terminalCode, usage, seconds, hookRefusals, runId, sessionId };
  const problem = unrelatedFailure(record);
  if (problem) return { outcome: problem, output: record.terminalReason ?? "", ...run };

  const { succeeded, output } = await runCheck(dir, task, behaviourOf(services.store, ended));
  return { outcome: succeeded ? ("pass" as const) : ("fail" as const), output, ...run };
}

/** What a run did besides changing files. The check reads it as run.json. */
export const RunBehaviour = z.strictObject({
  terminalCode: z.string().nullable().default("finished"),
  answer: z.string().default(""),
  plan: z.string().default(""),
  questions: z.array(z.strictObject({ question: z.string(), choices: z.array(z.string()).default([]) })).default([]),
  children: z.array(z.strictObject({ profile: z.string().nullable().default(null), title: z.string() })).default([]),
});

export type RunBehaviour = z.infer<typeof RunBehaviour>;

function behaviourOf(store: Store, { record, children }: EndedRun): RunBehaviour {
  const asked = store.events
    .ofTypes(record.sessionId, ["decision.requested"])
    .flatMap(({ decision }) => (decision.kind === "question" ? decision.questions : []));
  return {
    terminalCode: record.terminalCode,
    answer: record.text,
    plan: record.plan?.outcome === "plan_ready" ? (record.plan.body ?? "") : "",
    questions: asked.map(({ question, choices }) => ({ question, choices: choices.map(({ label }) => label) })),
    children: children.map(({ profile, title }) => ({ profile, title: title ?? "" })),
  };
}

/** Runs the task's check on the workspace as it now is. */
export function runCheck(dir: TrialDir, task: SuiteTask, behaviour: RunBehaviour) {
  const runFolder = mkdtempSync(`${dir.folder}/`);
  const script = readTextFile(task.check).replaceAll("\r\n", "\n");
  const files = {
    "answer.md": behaviour.answer,
    "plan.md": behaviour.plan,
    "questions.txt": lines(behaviour.questions.map(({ question, choices }) => [question, ...choices].join("\t"))),
    "children.txt": lines(behaviour.children.map(({ profile, title }) => `${profile ?? "-"}\t${title}`)),
    "run.json": JSON.stringify(behaviour),
    "check.sh": script,
  };
  for (const [name, text] of Object.entries(files)) writeFileSync(join(runFolder, name), text);
  // bash cannot read a BOM or CRLF, so such a script runs from its clean copy, under its own name.
  const viaCleanCopy = script === readFileSync(task.check, "utf8") ? "" : `-c '. "$XAGENT_RUN/check.sh"'`;
  return runScript(dir, {
    text: `exec "$BASH" ${viaCleanCopy} "$XAGENT_TASK/check.sh"`,
    variables: { XAGENT_TASK: task.folder, XAGENT_RUN: runFolder },
    network: task.network,
    seconds: task.checkSeconds,
  });
}

const lines = (items: string[]) => items.map((item) => `${item.replace(/[\r\n]+/g, " ")}\n`).join("");
