/** Turns trials into a report: from the store, or from the JSON reports of shards. */

import * as z from "zod";
import { describeIssues, messageOf } from "../../lib/errors.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { variantRefOf } from "../../protocol/run-config.ts";
import type { Services } from "../../runtime/services.ts";
import { MAX_TRIALS, scheduleOf, trialName } from "./evaluate.ts";
import { type Arm, type EvalReport, EvalSpec, Trial } from "./schemas.ts";
import { differenceInterval, mean, rateInterval } from "./statistics.ts";
import { sumUsage, trajectoryOf } from "./trials/probe.ts";
import { experimentRecords } from "./trials/records.ts";
import type { ExperimentRecord } from "./trials/schemas.ts";

export function storedReport(services: Services, record: ExperimentRecord, trajectories: boolean): EvalReport {
  const records = experimentRecords(services);
  const trials = records.results<Trial>(record.id);
  for (const trial of trials.values()) {
    if (trajectories && trial.sessionId) trial.trajectory = trajectoryOf(services.store, trial.sessionId);
  }
  return { ...reportOf(records.spec<EvalSpec>(record.id), trials), record };
}

/** `made` holds trials by name. */
function reportOf(spec: EvalSpec, made: Map<string, Trial>): EvalReport {
  const schedule = scheduleOf(spec);
  const trials = schedule.flatMap(({ name }) => made.get(name) ?? []);
  const measured = spec.arms.map((arm) => {
    const own = trials.filter((trial) => trial.arm === arm.label);
    return { arm, trials: own, rates: ratesByTask(own) };
  });
  return {
    ...spec,
    record: null,
    missing: schedule.length - trials.length,
    arms: measured.map(summarise),
    differences: measured.flatMap((from, place) => measured.slice(place + 1).map((to) => compare(from, to))),
    trials,
  };
}

interface Measured {
  arm: Arm;
  trials: Trial[];
  rates: Map<string, number>;
}

function ratesByTask(trials: Trial[]): Map<string, number> {
  const checked = trials.filter(({ outcome }) => outcome === "pass" || outcome === "fail");
  const byTask = [...Map.groupBy(checked, ({ task }) => task)];
  return new Map(byTask.map(([task, own]) => [task, mean(own.map(({ outcome }) => Number(outcome === "pass")))]));
}

function summarise({ arm, trials, rates }: Measured): EvalReport["arms"][number] {
  const count = (wanted: Trial["outcome"]) => trials.filter(({ outcome }) => outcome === wanted).length;
  const codes = trials.flatMap(({ terminalCode }) => terminalCode ?? []);
  const values = [...rates.values()];
  return {
    ...arm,
    passRate: values.length > 0 ? mean(values) : null,
    interval: values.length > 0 ? rateInterval(values) : null,
    passed: count("pass"),
    failed: count("fail"),
    providerFailures: count("provider_failure"),
    errors: count("error"),
    usage: sumUsage(trials.map(({ usage }) => usage)),
    seconds: trials.reduce((total, { seconds }) => total + seconds, 0),
    stopCodes: Object.fromEntries([...Map.groupBy(codes, String)].map(([code, alike]) => [code, alike.length])),
  };
}

function compare(from: Measured, to: Measured): EvalReport["differences"][number] {
  const differences = [...from.rates].flatMap(([task, before]) => {
    const after = to.rates.get(task);
    return after === undefined ? [] : after - before;
  });
  const pair = { from: from.arm.label, to: to.arm.label, tasks: differences.length };
  if (differences.length === 0) return { ...pair, difference: null, interval: null, better: null };
  const [low, high] = differenceInterval(differences);
  const better = low > 0 ? pair.to : high < 0 ? pair.from : null;
  return { ...pair, difference: mean(differences), interval: [low, high], better };
}

const MAX_MEGABYTES = 500;

const ShardReport = EvalSpec.extend({ trials: z.array(Trial) }).refine(
  ({ tasks, arms, trialsPerTask }) => tasks.length * arms.length * trialsPerTask <= MAX_TRIALS,
  `it is of over ${MAX_TRIALS} runs`,
);

/** What shards must have in common. Each gives a text that shows the difference. */
const MUST_MATCH: Record<string, (spec: EvalSpec) => string | number> = {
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

export async function mergeReports(files: string[]): Promise<EvalReport> {
  const parts = await Promise.all(files.map(readShard));
  const first = parts.reduce(assertMatch);
  const trials = new Map<string, Trial>();
  for (const part of parts) {
    for (const trial of part.trials) {
      const name = trialName(trial.task, trial.arm, trial.trial);
      if (trials.has(name)) throw invalidRequest(`${part.file} repeats the trial ${name}. Name each shard once.`);
      trials.set(name, trial);
    }
  }
  // A task that only some machines could run is missing trials, not skipped.
  const skipped = first.skipped.filter(({ task }) => parts.every((part) => part.skipped.some((s) => s.task === task)));
  return reportOf({ ...EvalSpec.parse(first), skipped, shard: null }, trials);
}

async function readShard(file: string) {
  try {
    const source = Bun.file(file);
    if (source.size > MAX_MEGABYTES * 1e6) throw new Error(`it is over ${MAX_MEGABYTES} MB`);
    const { data, error } = ShardReport.safeParse(await source.json());
    if (error) throw new Error(describeIssues(error));
    return { ...data, file };
  } catch (error) {
    throw invalidRequest(`${file} is not the output of \`xagent eval --json\`: ${messageOf(error)}`);
  }
}

function assertMatch<Part extends EvalSpec & { file: string }>(first: Part, other: Part): Part {
  for (const [what, describe] of Object.entries(MUST_MATCH)) {
    if (describe(first) === describe(other)) continue;
    const sides = [first, other].map((part) => `\n  ${part.file}: ${describe(part)}`).join("");
    throw invalidRequest(`These results differ in ${what}, so they cannot be merged.${sides}`);
  }
  return first;
}
