/** A listed run in words, for the subcommand and the page. Whoever shows them cleans them. */

import { basename } from "node:path";
import { firstLine } from "../../lib/text.ts";
import type { Decision } from "../../protocol/decisions.ts";
import { titleOf } from "../../ui/approval-words.ts";
import { countDone, duration, endingOf, withoutPlanTags } from "../../ui/conversation-words.ts";
import { dollars } from "../../ui/words.ts";
import type { ListedRun } from "./schemas.ts";

const MAX_REPLY_CHARS = 500;

export const HEADINGS = { waiting: "Waiting for you", working: "Working", ended: "Lately ended" };

export const NOTHING_LISTED = "No run is waiting or working, and none ended in the last day.";

export const placeOf = ({ project, branch }: ListedRun) => `${basename(project)}${branch ? ` (${branch})` : ""}`;

/** The checklist, the time and the cost. `sinceListedMs` moves a live run's clock on. */
export const figuresOf = ({ checklist, total, endedAt }: ListedRun, sinceListedMs = 0) => [
  checklist.length > 0 ? `${countDone(checklist)}/${checklist.length}` : "",
  duration(Math.max(0, total.durationMs + (endedAt ? 0 : sinceListedMs))),
  total.costUsd === null ? "" : dollars(total.costUsd),
];

/** What it asks, what it is doing, or how it ended. */
export function summaryOf(run: ListedRun): string {
  const [decision, ...later] = run.decisions;
  if (decision) return `${later.length > 0 ? `(1 of ${later.length + 1}) ` : ""}${askedBy(decision, run)}`;
  if (run.endedAt) {
    if (run.plan?.outcome === "plan_ready") return labelled("A plan is ready", run.plan.title);
    const ending = endingOf(run.terminalCode);
    if (run.terminalCode === "aborted") return ending;
    return labelled(ending, run.terminalReason ?? firstLine(withoutPlanTags(run.text), MAX_REPLY_CHARS));
  }
  const retryInMs = Date.parse(run.retryAt ?? "") - Date.now();
  if (retryInMs > 0) return `Waiting for the provider, next try in ${duration(retryInMs + 999)}`;
  return run.activity ?? run.checklist.find(({ status }) => status === "in_progress")?.text ?? "Working";
}

export function askedBy(decision: Decision, { workingDirectory }: ListedRun): string {
  const asker = decision.subagent ? `${decision.subagent.title}: ` : "";
  if (decision.kind === "question") return asker + decision.questions.map(({ question }) => question).join(" ");
  const { hosts, command, url, summary } = decision.action;
  return `${asker}${titleOf(decision)} ${hosts?.join(", ") ?? command ?? url ?? summary.replaceAll(` ${workingDirectory}/`, " ")}`;
}

const labelled = (label: string, text: string | null) => (text ? `${label}: ${text}` : label);
