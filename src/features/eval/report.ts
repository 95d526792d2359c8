import type { Services } from "../../runtime/services.ts";
import { scheduleOf } from "./schedule.ts";
import type { Arm, EvalReport, EvalTerms, Trial } from "./schemas.ts";
import { differenceInterval, mean, rateInterval } from "./statistics.ts";
import { sumUsage } from "./trials/bench-run.ts";
import { experimentRecords } from "./trials/records.ts";
import type { ExperimentRecord } from "./trials/schemas.ts";
import { trajectoryOf } from "./trials/trajectory.ts";

export function storedReport(services: Services, record: ExperimentRecord, trajectories: boolean): EvalReport {
  const records = experimentRecords(services);
  const trials = records.results<Trial>(record.id);
  for (const trial of trials.values()) {
    if (trajectories && trial.sessionId) trial.trajectory = trajectoryOf(services.store, trial.sessionId);
  }
  return { ...reportOf(records.terms<EvalTerms>(record.id), trials), record };
}

/** `made` holds trials by name. */
export function reportOf(terms: EvalTerms, made: Map<string, Trial>): EvalReport {
  const schedule = scheduleOf(terms);
  const trials = schedule.flatMap(({ name }) => made.get(name) ?? []);
  const measured = terms.arms.map((arm) => {
    const own = trials.filter((trial) => trial.arm === arm.label);
    return { arm, trials: own, rates: ratesByTask(own) };
  });
  return {
    ...terms,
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
