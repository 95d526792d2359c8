import type { EvalTerms } from "./schemas.ts";

export const MAX_TRIALS = 100_000;

export const trialName = (task: string, arm: string, trial: number) => `${task} · ${arm} · ${trial}`;

/**
 * The trials to make, in order. The arms of a task stay together, in time and in one shard, so that a slow hour or
 * machine is the same for all of them, and an evaluation that stops early still has pairs.
 */
export function scheduleOf({ tasks, skipped, arms, trialsPerTask, shard }: EvalTerms) {
  const { index, count } = shard ?? { index: 1, count: 1 };
  const leftOut = new Set(skipped.map(({ task }) => task));
  return Array.from({ length: trialsPerTask }, (_, round) => tasks.map((task) => ({ task, trial: round + 1 })))
    .flat()
    .filter(({ task }, place) => place % count === index - 1 && !leftOut.has(task))
    .flatMap(({ task, trial }) => arms.map((arm) => ({ task, arm, trial, name: trialName(task, arm.label, trial) })));
}
