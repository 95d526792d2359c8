import { withinTime } from "../../lib/wait.ts";
import type { RunRecord } from "../../protocol/records.ts";
import type { Store } from "../../store/store.ts";
import type { Connection } from "../method.ts";
import type { Services } from "../services.ts";
import { findRun, settleAbandoned, waitForRun } from "./liveness.ts";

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
  await settleAbandoned(services);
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
