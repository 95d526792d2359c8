/** One run at a bench, from its launch to the end of everything that it started. */

import type { RunRecord } from "../../../protocol/records.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../protocol/usage.ts";
import { waitForRun } from "../../../runtime/liveness.ts";
import type { RunOptions, Special } from "../../../runtime/run-config.ts";
import { startRun } from "../../../runtime/start.ts";
import { answerQuestions } from "./answers.ts";
import { type Experiment, Halt } from "./experiment.ts";
import { type Bench, trialsFolder } from "./lab.ts";
import type { Task } from "./task.ts";

interface BenchRequest extends RunOptions {
  prompt: string;
  special: Special;
  answers?: Task["answers"];
}

export interface Ended {
  /** Of the last slice. */
  record: RunRecord;
  /** Of every slice and child. */
  usage: Usage;
  seconds: number;
  children: RunRecord[];
}

/** Ends that say nothing about how well the agent works. A stall is nearly always a service that has gone silent. */
const PROVIDER_FAILURES = [
  "provider_auth",
  "provider_rate_limit",
  "provider_rejected",
  "provider_unreachable",
  "stalled",
];
const OWN_FAILURES = ["invalid_request", "storage", "internal", "owner_gone"];

export function faultOf({ terminalCode }: RunRecord): "provider_failure" | "error" | undefined {
  if (PROVIDER_FAILURES.includes(terminalCode ?? "")) return "provider_failure";
  return OWN_FAILURES.includes(terminalCode ?? "") ? "error" : undefined;
}

export async function runAtBench(experiment: Experiment, bench: Bench, request: BenchRequest): Promise<Ended> {
  const { services } = bench;
  experiment.assertGoingOn();
  const special = { ...request.special, enclosure: { all: trialsFolder(services.home), own: bench.folder } };
  const run = await startRun(
    services,
    { cwd: bench.workspace, ...request, special, permission: "auto" },
    { tools: [] },
  );
  const { sessionId } = run;
  using _tracked = experiment.track(run.sharedCost);
  using _answering = request.answers && answerQuestions(experiment, sessionId, request.answers);

  const never = new AbortController().signal;
  const first = await waitForRun(services, run.runId, never);
  let record = first;
  while (record.continuedAsRunId) record = await waitForRun(services, record.continuedAsRunId, never);
  // A background job must be gone before the workspace is checked.
  await Promise.all(services.features.map((feature) => feature.release?.(sessionId)));
  if (record.terminalCode === "aborted") {
    experiment.assertGoingOn();
    throw new Halt({
      code: "aborted",
      reason: `Its run ${record.runId} was interrupted. ${record.terminalReason ?? ""}`.trim(),
    });
  }

  const runs = services.store.runs.where([["session_id = ?", sessionId]], -1).reverse();
  const since = runs.slice(runs.findIndex(({ runId }) => runId === run.runId));
  return {
    record,
    usage: sumUsage(since.map(({ usage }) => usage)),
    seconds: (Date.parse(record.endedAt ?? "") - Date.parse(first.startedAt)) / 1000,
    children: since.filter(({ parentRunId, resumedFromRunId }) => parentRunId && !resumedFromRunId),
  };
}

/** A run that never got a reply has no price, and must not make the sum's unknown. */
export const sumUsage = (usages: Usage[]) =>
  usages.filter((usage) => !Bun.deepEquals(usage, NO_USAGE)).reduce(addUsage, NO_USAGE);
