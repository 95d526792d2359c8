/** Takes a run that has begun to its end, and on into its next slice. */

import { joinRequests } from "../../agent/prompt/notes.ts";
import type { RunEvent } from "../../protocol/events.ts";
import { spendReserve } from "../../store/reserve.ts";
import { beginContinuation } from "./begin.ts";
import { type Ending, endingOf } from "./ending.ts";
import { makeEvent } from "./journal.ts";
import { loop } from "./loop.ts";
import { screenLastMessages } from "./prompts.ts";
import { Run } from "./run.ts";
import { type Outcome, settle, settledEvent } from "./settle.ts";
import { watchOver } from "./watchdog.ts";

type Work = (run: Run) => Promise<Ending>;

/** Returns at once. The work starts afterwards, so that the caller has the run's id before anything happens in it. */
export function drive(run: Run, work: Work = loop) {
  const { liveRuns, notifiers } = run.services;
  const siblings = run.terms.child?.parent.children;
  siblings?.add(run);
  liveRuns.set(run.runId, run);
  setImmediate(async () => {
    run.stop(await workUntilSettled(run, work));
    await afterRun(run);
    liveRuns.delete(run.runId);
    siblings?.delete(run);
    notifiers.events.notify();
  });
}

async function workUntilSettled(run: Run, work: Work): Promise<Ending> {
  const { store, home } = run.services;
  for (;;) {
    const ending = await endingFrom(run, work);
    if (run.children.size > 0) await outliveChildren(run);
    if (!hasLastWord(run, ending)) await screenLastMessages(run);
    try {
      // One transaction, so that a message is either seen here or refused, and no other run slips in between slices.
      const after = store.transaction(() => (hasLastWord(run, ending) ? "go on" : settleAndChain(run, ending)));
      if (after === "go on") continue;
      if (after) drive(after);
    } catch (error) {
      const failure = ending.code === "storage" ? ending : endingOf(error, home.stateDir);
      settleInReserve(run, { ...failure, text: run.text });
    }
    return ending;
  }
}

async function afterRun(run: Run) {
  // Clients hear of the end first.
  await new Promise(setImmediate);
  // A settled run takes no more events, so there is nobody to tell of a failure.
  await Promise.allSettled(run.features.map(async (feature) => feature.afterRun?.(run)));
}

async function endingFrom(run: Run, work: Work): Promise<Ending> {
  try {
    using _watching = watchOver(run);
    return await work(run);
  } catch (error) {
    return run.stoppedBy ?? endingOf(error, run.services.home.stateDir);
  }
}

/** Children settle first, so that a parent's last event is the last of them all. */
const outliveChildren = (run: Run) =>
  run.services.notifiers.events.until(() => {
    run.stopChildren();
    return run.children.size === 0 || undefined;
  });

/** The person said something just as the model was stopping of its own accord. */
const hasLastWord = (run: Run, { code }: Ending) =>
  (code === "finished" || code === "needs_person") &&
  !run.signal.aborted &&
  run.services.store.steering.waiting(run.runId).length > 0;

/** Returns the next slice, if there is one. It has begun. */
function settleAndChain(run: Run, ending: Ending): Run | undefined {
  const outOfBudget = ending.code === "slice_complete" || ending.code === "cost_limit";
  const next = ending.code === "slice_complete" ? nextSlice(run) : undefined;
  settle(run.services, run, {
    ...ending,
    ...(ending.code === "finished" && { output: run.output, plan: run.plan }),
    text: run.text,
    checkpoint: outOfBudget ? run.evidence.checkpoint(ending.reason ?? "", run.checklist, run.text) : undefined,
    underWay: run.callsUnderWay,
    continuedAsRunId: next?.runId,
  });
  if (next) beginContinuation(next, run.runId);
  return next;
}

function nextSlice(run: Run): Run | undefined {
  const { slice } = run.terms;
  const { slices } = run.config.limits;
  // With no limit on slices, one that got nothing done would repeat for ever.
  const goesOn = slices === 0 ? run.budget.toolCalls > 0 : slice < slices;
  const { runs, steering } = run.services.store;
  if (!goesOn || runs.isInterruptAsked(run.runId) || !runs.isLive(run.runId)) return undefined;
  const next = new Run(run.services, {
    ...run.terms,
    request: joinRequests(run.asked(), steering.ready(run.runId)),
    checklist: run.checklist,
    resumedFromRunId: run.runId,
    slice: slice + 1,
  });
  next.window = run.window;
  return next;
}

function settleInReserve(run: Run, outcome: Outcome) {
  const { services } = run;
  try {
    spendReserve(services.home.stateDir);
    settle(services, run, outcome);
  } catch {
    const event = makeEvent(services, run, settledEvent(services, outcome)) as RunEvent<"run.settled">;
    services.unsavedEnds.set(run.runId, { ids: run, outcome, event });
    services.notifiers.events.notify();
  }
}
