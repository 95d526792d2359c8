/** Decisions wait in the store, so that any process can answer them, and a yes can be remembered there. */

import type { Approvals, DecisionRequest, HostPolicy } from "../agent/gate.ts";
import { hostOf, isForProject } from "../agent/permissions.ts";
import { newId } from "../lib/ids.ts";
import { type Answer, type Decision, isForJob } from "../protocol/decisions.ts";
import { repositoryOf } from "../sandbox/git/workspace.ts";
import { allowedRules, includes } from "../sandbox/network/rules.ts";
import type { Run } from "./feature.ts";
import type { LiveRun } from "./live-run.ts";
import { resolveDecision, withdraw } from "./settle.ts";

export function storedApprovals(run: LiveRun, policy: HostPolicy | undefined): Approvals {
  const { runId, sessionId, config } = run;
  const { approvals, runs } = run.services.store;
  const scopesOf = (subject: string) => ({
    session: sessionId,
    workspace: isForProject(subject) ? repositoryOf(config.sandbox) : (config.sandbox.copyOf ?? config.sandbox).root,
    always: "",
  });
  return {
    ask: (request, ended, isAllowedNow) => askPerson(run, request, ended, isAllowedNow),
    permission: () => (config.attended && runs.permission(runId)) || config.permission,
    askHost: policy && ((step, question, signal) => policy(step, { runId, sessionId, ...question }, signal)),
    remember(scope, subjects) {
      for (const subject of subjects) approvals.add(scope, scopesOf(subject)[scope], [subject]);
      // Other calls may be waiting for the same yes.
      run.services.notifiers.control.notify();
    },
    isRemembered(subject) {
      const host = hostOf(subject);
      // For a host that is allowed, it does not matter how it came to be.
      return host ? rulesOfRun(run).some((rule) => includes(rule, host)) : approvals.has(scopesOf(subject), subject);
    },
  };
}

/** The hosts that a run may reach. A yes for the session says nothing about a run that nobody watches. */
export const rulesOfRun = ({ services, config, sessionId }: Run) =>
  allowedRules(services.store, config.sandbox, config.attended ? sessionId : "");

/** A job outlives its run, so its decision does too, and the run does not wait for it. */
async function askPerson(
  run: LiveRun,
  request: DecisionRequest,
  ended?: AbortSignal,
  isAllowedNow?: () => boolean,
): Promise<Answer> {
  const { services, sessionId, runId } = run;
  const { store, notifiers, redactor } = services;
  const child = run.config.subagent;
  const subagent = child ? { title: child.title, profile: child.profile } : undefined;
  const decision: Decision = { decisionId: newId("dec"), runId, subagent, ...request };
  const blocksRun = !isForJob(decision);
  (blocksRun ? run : store).transaction(() => {
    store.decisions.add(sessionId, redactor.redactDeep(decision));
    run.emit({ type: "decision.requested", decision });
    const status = request.kind === "approval" ? "waiting_for_approval" : "waiting_for_answer";
    if (blocksRun) run.emit({ type: "run.status", status });
  });
  for (const hooks of run.hooks) hooks.onDecision?.(decision);

  using _waiting = blocksRun ? run.agent.clock.during("person") : undefined;
  const signal = AbortSignal.any([...(blocksRun ? [run.signal] : []), ...(ended ? [ended] : [])]);
  const stored = () => store.decisions.find(decision.decisionId);
  function answerNow() {
    if (stored()?.pending && isAllowedNow?.()) {
      store.transaction(
        () => stored()?.pending && resolveDecision(services, run, decision, "allowed", { allow: true }),
      );
    }
    return stored()?.answer;
  }
  try {
    return await notifiers.control.until(answerNow, signal);
  } finally {
    if (ended?.aborted) store.transaction(() => stored()?.pending && withdraw(services, run, decision));
    if (blocksRun && !run.signal.aborted) run.emit({ type: "run.status", status: "running" });
  }
}
