/**
 * The runs of an experiment, from their start to the end of all that they started. A probe is the agent's run on a
 * task: unattended, and with nothing to learn the answer from.
 */

import { realPath } from "../../../lib/paths.ts";
import { cutMiddle } from "../../../lib/text.ts";
import type { Decision } from "../../../protocol/decisions.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { RunEvent } from "../../../protocol/events.ts";
import type { Question } from "../../../protocol/questions.ts";
import type { RunRecord } from "../../../protocol/records.ts";
import { type Effort, type VariantId, variantRefOf } from "../../../protocol/run-config.ts";
import { addUsage, NO_USAGE, type Usage } from "../../../protocol/usage.ts";
import { openModel } from "../../../providers/open-model.ts";
import { waitForRun } from "../../../runtime/liveness.ts";
import type { RunOptions, Special } from "../../../runtime/run-config.ts";
import type { Services } from "../../../runtime/services.ts";
import { chooseModel, defaultEffort } from "../../../runtime/session.ts";
import { endingOf, recordEvent } from "../../../runtime/settle.ts";
import { startRun } from "../../../runtime/start.ts";
import type { Store } from "../../../store/store.ts";
import { type Experiment, ExperimentStopped } from "./experiment.ts";
import { trialsFolder } from "./hidden.ts";
import type { Trajectory, TrialModel } from "./schemas.ts";
import type { Task } from "./suite.ts";
import type { TrialDir } from "./trial-dir.ts";

interface ProbeRequest {
  task: Task;
  trialModel: TrialModel;
  variant: VariantId | null;
  hide: string[];
  /** With it, the run has the check that the task lets a model see. */
  attempts?: number | undefined;
}

interface TrialRun extends RunOptions {
  prompt: string;
  trialModel: TrialModel;
  special: Special;
  answers?: Task["answers"];
}

export interface EndedRun {
  /** The record of its last slice. */
  record: RunRecord;
  /** The total of every slice and child. */
  usage: Usage;
  seconds: number;
  children: RunRecord[];
}

/** The workspace must have been set up. */
export function runProbe(experiment: Experiment, dir: TrialDir, request: ProbeRequest) {
  const { task, trialModel, variant, hide, attempts } = request;
  const { prompt, plan, limits, subagents, answers, network, until, protect } = task;
  const cwd = realPath(task.cwd, dir.workspace);
  // Any other optional feature, such as the Wiki, could carry an answer in or out.
  const special: Special = {
    kind: "probe",
    features: network ? ["web"] : [],
    hide,
    offline: !network,
    questions: plan,
  };
  const fromTask = { prompt, plan, limits, subagents, answers, cwd, ...(attempts && { attempts, until, protect }) };
  return runInTrialDir(experiment, dir, { ...fromTask, trialModel, variant: variantRefOf(variant), special });
}

export async function runInTrialDir(experiment: Experiment, dir: TrialDir, request: TrialRun): Promise<EndedRun> {
  const { services } = dir;
  experiment.throwIfStopped();
  const { trialModel, answers, ...options } = request;
  const { model, effort, account } = trialModel;
  const special = { ...options.special, enclosure: { all: trialsFolder(services.home), own: dir.folder } };
  const run = await startRun(
    services,
    { cwd: dir.workspace, ...options, model, effort: effort ?? undefined, account, special, permission: "auto" },
    { tools: [] },
  );
  const { sessionId } = run;
  using _tracked = experiment.track(run.sharedCost);
  using _answering = answers && answerQuestions(experiment, sessionId, answers);

  const never = new AbortController().signal;
  const first = await waitForRun(services, run.runId, never);
  let record = first;
  while (record.continuedAsRunId) record = await waitForRun(services, record.continuedAsRunId, never);
  // A background job must be gone before the workspace is checked.
  await Promise.all(services.features.map((feature) => feature.release?.(sessionId)));
  if (record.terminalCode === "aborted") {
    experiment.throwIfStopped();
    throw new ExperimentStopped({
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

/** A run that never got a reply has no price, and must not make the total cost unknown. */
export const sumUsage = (usages: Usage[]) =>
  usages.filter((usage) => !Bun.deepEquals(usage, NO_USAGE)).reduce(addUsage, NO_USAGE);

/** Answers a probe's questions in place of the person, from the task's script. */
function answerQuestions(experiment: Experiment, sessionId: string, script: Task["answers"]): Disposable {
  const { services } = experiment;
  const { store, notifiers, home } = services;

  function resolve(decision: Decision<"question">) {
    const answer = { answers: decision.questions.map((question) => scriptedAnswer(question, script)) };
    store.decisions.resolve(sessionId, decision.decisionId, answer);
    const run = store.runs.get(decision.runId);
    recordEvent(services, run, { type: "decision.resolved", decision, outcome: "answered", answer });
    notifiers.control.notify();
  }

  return notifiers.events.listen(() => {
    try {
      for (const decision of store.decisions.pending(sessionId)) {
        if (decision.kind === "question") store.transaction(() => resolve(decision));
      }
    } catch (error) {
      experiment.stop(endingOf(error, home.stateDir));
    }
  });
}

const NO_PREFERENCE = "No preference. Decide, and state the assumption.";

function scriptedAnswer({ label, question, choices }: Question, script: Task["answers"]) {
  const words = [label, question, ...choices.flatMap((choice) => [choice.label, choice.description])];
  const asked = words.join("\n").toLowerCase();
  const answer = script.find(({ about }) => about.some((phrase) => asked.includes(phrase.toLowerCase())))?.answer;
  const choice = choices.find((choice) => choice.label.toLowerCase() === answer?.toLowerCase());
  return choice ? { choices: [choice.label] } : { choices: [], note: answer ?? NO_PREFERENCE };
}

/** Endings that say nothing about how well the agent works. A stall is nearly always a service that has gone silent. */
const PROVIDER_FAILURES = [
  "provider_auth",
  "provider_rate_limit",
  "provider_rejected",
  "provider_unreachable",
  "stalled",
];
const OWN_FAILURES = ["invalid_request", "storage", "internal", "owner_gone"];

export function unrelatedFailure({ terminalCode }: RunRecord): "provider_failure" | "error" | undefined {
  if (PROVIDER_FAILURES.includes(terminalCode ?? "")) return "provider_failure";
  return OWN_FAILURES.includes(terminalCode ?? "") ? "error" : undefined;
}

/** Resolves the model and the effort once, and fails now if they could not run or be held to a cost limit. */
export async function resolveTrialModel(
  services: Services,
  options: { cwd: string; model?: string | undefined; effort?: Effort | undefined; account?: string | undefined },
  maxCostUsd: number,
) {
  const config = services.userConfig();
  const { ref, priced, contextWindow, whyNotUnattended } = await openModel(
    chooseModel(services, config, options, {}),
    config,
    services,
  );
  if (whyNotUnattended) throw new XagentError("invalid_config", whyNotUnattended);
  if (maxCostUsd > 0 && !priced) {
    throw new XagentError(
      "invalid_config",
      `--max-cost cannot be kept, because the price of ${ref} is unknown. Set models["${ref}"].price in config.json.`,
    );
  }
  const effort = options.effort ?? defaultEffort(services, config, {});
  return { model: ref, effort, account: options.account, contextWindow };
}

const MAX_ENTRY_CHARS = 4_000;

const TRAJECTORY_EVENTS = [
  "run.started",
  "message.completed",
  "tool.started",
  "tool.completed",
  "tool.refused",
] as const;

/** What a session's runs said and did, redacted, with long texts cut. */
export const trajectoryOf = (store: Store, sessionId: string): Trajectory =>
  store.events.ofTypes(sessionId, [...TRAJECTORY_EVENTS]).map((event) => {
    const [heading, text] = trajectoryEntry(event);
    return { heading: event.parentRunId ? `Subagent: ${heading}` : heading, text: cutMiddle(text, MAX_ENTRY_CHARS) };
  });

function trajectoryEntry(event: RunEvent<(typeof TRAJECTORY_EVENTS)[number]>): [heading: string, text: string] {
  switch (event.type) {
    case "run.started":
      return ["Request", event.request];
    case "message.completed":
      return [event.kind === "reasoning" ? "Reasoning" : "Reply", event.text];
    case "tool.started":
      return [`Call of ${event.tool}`, JSON.stringify(event.args ?? null, null, 2)];
    case "tool.completed":
      return [`${event.isError ? "Error" : "Result"} of ${event.tool}`, event.text];
    case "tool.refused":
      return [`Refusal of ${event.tool}`, event.reason];
  }
}
