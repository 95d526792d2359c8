/** A report in words, the same on a terminal and on a page. */

import { counted } from "../../lib/text.ts";
import { promptTokens } from "../../protocol/usage.ts";
import { dollars } from "../../ui/words.ts";
import type { EvalReport } from "./schemas.ts";

export const percent = (rate: number) => `${Math.round(rate * 100)}%`;

const points = (difference: number) => {
  const rounded = Math.round(difference * 100);
  return `${rounded > 0 ? "+" : ""}${rounded}`;
};

export function headline(report: EvalReport): string {
  const { suite, tasks, skipped, trialsPerTask, shard, config, xagentVersion, record } = report;
  return [
    `${suite.name} (${suite.hash.slice(0, 12)})`,
    `${counted(tasks.length - skipped.length, "task")} × ${counted(trialsPerTask, "trial")}`,
    shard && `shard ${shard.index} of ${shard.count}`,
    ...Object.entries(config).map(([key, value]) => `${key}: ${JSON.stringify(value)}`),
    `xagent ${xagentVersion}`,
    record?.id,
  ]
    .filter(Boolean)
    .join(" · ");
}

/** What an arm with a check has after its name. */
export const checkSuffix = (attempts: number | undefined) =>
  attempts ? ` + ${attempts === 1 ? "until" : `${attempts} attempts`}` : "";

export const armRows = ({ arms }: EvalReport): string[][] => [
  ["VARIANT", "MODEL", "PASS RATE", "95% INTERVAL", "PASSED", "COST", "TOKENS IN/OUT", "TIME", "STOP CODES"],
  ...arms.map(({ label, pinned, model, attempts, passRate, interval, passed, failed, usage, seconds, stopCodes }) => [
    `${pinned ? `${pinned.scope}@${pinned.version.slice(0, 8)}` : "none"}${checkSuffix(attempts)}${/ #\d+$/.exec(label)?.[0] ?? ""}`,
    model,
    passRate === null ? "-" : percent(passRate),
    interval?.map(percent).join(" to ") ?? "-",
    `${passed}/${passed + failed}`,
    dollars(usage.costUsd),
    `${promptTokens(usage)}/${usage.outputTokens}`,
    seconds < 120 ? `${seconds.toFixed(1)} s` : `${Math.round(seconds / 60)} min`,
    Object.entries(stopCodes)
      .map(([code, count]) => `${code} ${count}`)
      .join(", "),
  ]),
];

export function verdict({ from, to, tasks, difference, interval, better }: EvalReport["differences"][number]): string {
  if (difference === null || !interval) return `${from} and ${to} have no checked task in common.`;
  const figures = `${points(difference)} points, 95% interval ${interval.map(points).join(" to ")}, over ${counted(tasks, "task")}`;
  return `${to} against ${from}: ${figures}. ${better ? `"${better}" is better.` : "The data cannot tell them apart."}`;
}

/** With fewer tasks, the interval includes zero even if one arm passes all and the other none. */
const FEWEST_TASKS = 5;

export function caveats({ arms, trials, skipped, missing, differences, record }: EvalReport): string[] {
  const unchecked = (outcome: string, what: string) =>
    arms.flatMap(({ label }) => {
      const found = trials.filter((trial) => trial.arm === label && trial.outcome === outcome);
      const [first] = found;
      if (!first) return [];
      const example = `${first.task}: ${first.output.replace(/\s+/g, " ").slice(0, 300)}`;
      return `${label}: ${counted(found.length, what)}, not counted in the pass rate. The first, on ${example}`;
    });
  const faults = [...unchecked("provider_failure", "provider failure"), ...unchecked("error", "error")];
  const guarded = trials.filter(({ hookRefusals }) => hookRefusals > 0).length;
  return [
    ...faults,
    faults.length > 0 && !!record && "The same command tries those trials again.",
    guarded > 0 && `A hook refused a call in ${counted(guarded, "trial")}. Without it the results may differ.`,
    ...skipped.map(({ task, reason }) => `Skipped ${task}: ${reason}.`),
    missing > 0 && `This report is incomplete: ${counted(missing, "trial")} still to be made.`,
    differences.some(({ tasks }) => tasks < FEWEST_TASKS) &&
      `It takes at least ${FEWEST_TASKS} tasks to tell two arms apart.`,
    differences.length > 1 && "Each interval stands alone: among many pairs, one may differ by chance.",
  ].filter((line) => line !== false);
}
