/** Keeping "running" true for runs of other processes, whose owners may have died or hung. */

import { withinTime } from "../lib/wait.ts";
import { isForJob } from "../protocol/decisions.ts";
import type { RunRecord } from "../protocol/records.ts";
import { DamagedSession } from "../store/damage.ts";
import type { LiveRunRow } from "../store/runs.ts";
import type { Store } from "../store/store.ts";
import type { Connection } from "./method.ts";
import type { Services } from "./services.ts";
import { settle, withdraw } from "./settle.ts";

const SILENT_OWNER_MS = 300_000;
/** How long a silent process has to answer a ping. One that was only asleep with the machine answers at once. */
const ANSWER_MS = 2_000;
const LOOK_MS = 20;

/** Settles each run whose owner has died or hung. The Client calls it, so that no method reports a dead run as live. */
export async function settleAbandoned(services: Services) {
  const { store, owner, notifiers } = services;
  saveUnsavedEnds(services);
  const others = () => store.runs.live().filter((run) => !owner.isSelf(run.owner));
  const isSilent = (run: LiveRunRow) =>
    Date.now() - run.heartbeatAt > SILENT_OWNER_MS && !hasBlockingDecision(store, run.sessionId);

  for (const [id, runs] of Map.groupBy(others(), (run) => run.owner)) {
    if (owner.isAlive(id)) continue;
    for (const run of runs) settleOwnerless(services, run);
  }
  for (const { owner: id, decision } of store.decisions.outlivingRuns()) {
    if (owner.isSelf(id) || owner.isAlive(id)) continue;
    const isPending = () => store.decisions.find(decision.decisionId)?.pending;
    store.transaction(() => isPending() && withdraw(services, store.runs.get(decision.runId), decision));
  }
  if (!others().some(isSilent)) return;
  notifiers.control.notify();
  for (let waited = 0; waited < ANSWER_MS && others().some(isSilent); waited += LOOK_MS) await Bun.sleep(LOOK_MS);
  for (const run of others().filter(isSilent)) {
    settle(services, run, {
      code: "stalled",
      reason: "The process that runs it has sent no heartbeat for five minutes.",
    });
  }
}

/** A run that waits for an answer sends no heartbeat. Its owner's lock still shows whether the process is alive. */
export const hasBlockingDecision = (store: Store, sessionId: string) =>
  store.decisions.pending(sessionId).some((decision) => !isForJob(decision));

function settleOwnerless(services: Services, run: LiveRunRow) {
  const ending = { code: "owner_gone", reason: "The process that ran it is gone." } as const;
  try {
    settle(services, run, ending);
  } catch (error) {
    // Or else every method would fail on it, the one that removes its session too.
    if (!(error instanceof DamagedSession)) throw error;
    services.store.runs.end(run.runId, { ...ending, text: "", output: null, plan: null });
  }
}

function saveUnsavedEnds(services: Services) {
  for (const [runId, { ids, outcome }] of services.unsavedEnds) {
    try {
      settle(services, ids, outcome);
      services.unsavedEnds.delete(runId);
    } catch {
      // Still no room.
    }
  }
}

/** A run's record, with the end that this process knows of even if the store could not take it. */
export function findRun(services: Services, runId: string): RunRecord {
  const record = services.store.runs.get(runId);
  const unsaved = services.unsavedEnds.get(runId)?.event;
  if (!unsaved) return record;
  const { status, terminalCode, terminalReason, at } = unsaved;
  return { ...record, status, terminalCode, terminalReason, endedAt: at };
}

/**
 * A process that dies tells nobody. So while a client waits on another process's run, its owner is checked on.
 * Without a session, every live run's owner is.
 */
export function checkOnOwner(services: Services, sessionId?: string): Disposable {
  const { store, owner, notifiers } = services;
  let timer: Timer | undefined;
  const arm = () => {
    if (timer) return;
    const watched = store.runs.live().filter((run) => sessionId === undefined || run.sessionId === sessionId);
    const liveElsewhere = watched.some((run) => !owner.isSelf(run.owner));
    if (liveElsewhere) timer = setTimeout(check, 1_000);
  };
  let disposed = false;
  const check = async () => {
    // A store that cannot be written is reported to whoever next calls a method.
    await settleAbandoned(services).catch(() => {});
    timer = undefined;
    if (!disposed) arm();
  };
  const listening = notifiers.events.listen(arm);
  arm();
  return {
    [Symbol.dispose]() {
      disposed = true;
      clearTimeout(timer);
      listening[Symbol.dispose]();
    },
  };
}

/** Resolves with the run's record once it has settled, whichever process runs it. */
export async function waitForRun(services: Services, runId: string, signal: AbortSignal): Promise<RunRecord> {
  using _checking = checkOnOwner(services, findRun(services, runId).sessionId);
  const hasEnded = () => services.unsavedEnds.has(runId) || !services.store.runs.isLive(runId);
  return await services.notifiers.events.until(() => (hasEnded() ? findRun(services, runId) : undefined), signal);
}

/** An owner that is suspended cannot settle. The request stays stored for when it wakes. */
const MAX_WAIT_MS = 10_000;

/** The live run that carries on this one's work: itself, or a later slice. A client may not have heard of that yet. */
export function liveEndOf(store: Store, runId: string): string | undefined {
  for (let id: string | null = runId; id !== null; ) {
    const record = store.runs.get(id);
    if (record.endedAt === null) return id;
    id = record.continuedAsRunId;
  }
  return undefined;
}

export async function interruptRun(services: Services, runId: string, connection: Connection): Promise<RunRecord> {
  const { store, liveRuns, notifiers } = services;
  const liveId = liveEndOf(store, runId);
  if (!liveId) return findRun(services, runId);

  liveRuns.get(liveId)?.stop({ code: "aborted", reason: "The run was interrupted." });
  // Stored for this process's runs too: it is what keeps a slice that was already ending from starting the next.
  store.transaction(() => store.runs.askInterrupt(liveEndOf(store, runId) ?? liveId));
  notifiers.control.notify();
  await withinTime(MAX_WAIT_MS, connection.signal, (signal) => waitForRun(services, liveId, signal));
  await connection.caughtUp(findRun(services, liveId).sessionId);
  return findRun(services, liveId);
}
