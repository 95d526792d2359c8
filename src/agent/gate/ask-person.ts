import { newId } from "../../lib/ids.ts";
import { type Answer, type Decision, isForJob } from "../../protocol/decisions.ts";
import type { Run } from "../../runtime/run/run.ts";
import { withdraw } from "../../runtime/run/settle.ts";

type Filled = "decisionId" | "runId" | "subagent";
type Request = Omit<Decision<"approval">, Filled> | Omit<Decision<"question">, Filled>;

/**
 * Holds the call where it is until some process stores an answer. It rejects if the decision is withdrawn first: by the
 * run's end, or by `ended`. A job outlives its run, so its decision does too, and the run does not wait for it.
 */
export async function askPerson(run: Run, request: Request, ended?: AbortSignal): Promise<Answer> {
  const { services, sessionId, runId } = run;
  const { store, notifiers, redactor } = services;
  const child = run.config.subagent;
  const subagent = child ? { title: child.title, profile: child.profile } : undefined;
  const decision: Decision = { decisionId: newId("dec"), runId, subagent, ...request };
  const holdsRun = !isForJob(decision);
  function put() {
    store.decisions.add(sessionId, redactor.redactDeep(decision));
    run.emit({ type: "decision.requested", decision });
    if (holdsRun) run.setStatus(request.kind === "approval" ? "waiting_for_approval" : "waiting_for_answer");
  }
  if (holdsRun) run.record(put);
  else store.transaction(put);
  for (const feature of run.features) feature.onDecision?.(run, decision);

  using _waiting = holdsRun ? run.clock.during("person") : undefined;
  const signal = AbortSignal.any([...(holdsRun ? [run.signal] : []), ...(ended ? [ended] : [])]);
  const stored = () => store.decisions.find(decision.decisionId);
  try {
    return await notifiers.control.until(() => stored()?.answer, signal);
  } finally {
    if (ended?.aborted) store.transaction(() => stored()?.pending && withdraw(services, run, decision));
    if (holdsRun && !run.signal.aborted) run.setStatus("running");
  }
}
