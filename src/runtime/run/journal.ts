import { EVENTS, type EventBody, type RunEvent } from "../../protocol/events.ts";
import type { RunIds } from "../../store/runs.ts";
import type { Services } from "../services.ts";

export function makeEvent(services: Services, { runId, sessionId, parentRunId }: RunIds, body: EventBody): RunEvent {
  const fields = services.redactor.redactDeep(EVENTS[body.type].parse(body));
  const seq = services.store.events.lastSeq(runId) + 1;
  const envelope = { runId, sessionId, seq, at: new Date().toISOString(), ...(parentRunId && { parentRunId }) };
  return { type: body.type, ...envelope, ...fields } as RunEvent;
}

/**
 * The only way that an event is made: checked, redacted, stored, then announced. Clients read events from the store,
 * so none can see one that a crash would lose. Call it inside a transaction.
 */
export function recordEvent(services: Services, ids: RunIds, body: EventBody) {
  services.store.events.add(makeEvent(services, ids, body));
  services.notifiers.events.notify();
}
