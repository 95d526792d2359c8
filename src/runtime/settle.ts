/** Ending a run. It works from the store alone, so any process can do it for an owner that is gone. */

import type { Ending } from "../agent/budget.ts";
import { CALL_CUT_OFF, CALL_NOT_RUN } from "../agent/prompt/notes.ts";
import { messageOf } from "../lib/errors.ts";
import { newId } from "../lib/ids.ts";
import { cutMiddle } from "../lib/text.ts";
import { type Call, callsOf, type Entry, textPart } from "../protocol/conversation.ts";
import { type Answer, type Decision, isForJob } from "../protocol/decisions.ts";
import { EVENTS, type EventBody, type RunEvent } from "../protocol/events.ts";
import { type Plan, STATUS_OF } from "../protocol/records.ts";
import { ProviderError } from "../providers/model.ts";
import type { RunIds } from "../store/runs.ts";
import { asStorageError, releaseDiskSpace, type Store } from "../store/store.ts";
import type { Services } from "./services.ts";
import { changeSettings } from "./session.ts";

const MAX_REASON_CHARS = 4_000;

export interface Outcome extends Ending {
  text?: string;
  output?: unknown;
  plan?: Plan | undefined;
  checkpoint?: EventBody<"checkpoint"> | undefined;
  /** The calls that had begun, if the owner is there to say. */
  runningCalls?: Set<string>;
  continuedAsRunId?: string | undefined;
}

export interface UnsavedEnd {
  ids: RunIds;
  outcome: Outcome;
  event: RunEvent<"run.settled">;
}

/** Leaves nothing open, so that the session can go on. Does nothing if the run has already settled. */
export function settle(services: Services, ids: RunIds, outcome: Outcome) {
  const { store, redactor, notifiers } = services;
  const { runId, sessionId, transcriptId } = ids;
  const emit = (body: EventBody) => recordEvent(services, ids, body);
  store.transaction(() => {
    if (!store.runs.isLive(runId)) return;
    const pending = store.decisions.pending(sessionId).filter((decision) => decision.runId === runId);
    for (const decision of pending) if (!isForJob(decision)) withdraw(services, ids, decision);
    const notStarted = pending.filter((decision) => !("waiting" in decision)).map(({ callId }) => callId);
    const mayHaveRun = (callId: string) => outcome.runningCalls?.has(callId) ?? !notStarted.includes(callId);
    answerOpenCalls(services, ids, mayHaveRun);
    for (const { text, entry, from } of takeMessages(store, runId)) {
      store.entries.append(transcriptId, runId, entry);
      emit({ type: "message.completed", messageId: newId("msg"), kind: "steering", text, from });
    }
    // A message that the run ended too soon to screen must not reach a model. The person gets its words back.
    for (const held of store.steering.held(runId)) {
      store.steering.drop(runId, held);
      const text = `The run ended before a hook had passed this message, so the model has not seen it. Send it again: ${held}`;
      emit({ type: "notice", level: "warning", code: "message_refused", text });
    }
    if (outcome.code === "fast_mode_rejected") {
      changeSettings(store, sessionId, { fastMode: false });
      emit({ type: "fast_mode.disabled", reason: outcome.reason ?? "" });
    }
    if (outcome.checkpoint) emit(outcome.checkpoint);

    const { text = "", output = null } = redactor.redactDeep({ text: outcome.text, output: outcome.output });
    const event = settledEvent(services, outcome);
    store.runs.end(runId, { code: outcome.code, reason: event.terminalReason, text, output, plan: event.plan ?? null });
    emit(event);
  });
  if (!services.liveRuns.has(runId)) notifiers.control.notify();
}

/** For when the store has just failed: frees the disk space that was kept for this, or else keeps the end in memory. */
export function settleWithoutRoom(services: Services, ids: RunIds, outcome: Outcome) {
  try {
    releaseDiskSpace(services.home.stateDir);
    settle(services, ids, outcome);
  } catch {
    const event = makeEvent(services, ids, settledEvent(services, outcome)) as RunEvent<"run.settled">;
    services.unsavedEnds.set(ids.runId, { ids, outcome, event });
    services.notifiers.events.notify();
  }
}

/** The true cause behind something thrown. */
export function endingOf(error: unknown, stateDir: string): Ending {
  if (error instanceof ProviderError) return { code: error.code, reason: error.message };
  const storage = asStorageError(error, stateDir);
  if (storage) return { code: "storage", reason: storage.message };
  return { code: "internal", reason: `${messageOf(error)}. This is a fault in the agent; the session can go on.` };
}

/** The messages that are ready, as entries. It marks them as delivered, so call it inside a transaction. */
export const takeMessages = (store: Store, runId: string) =>
  store.steering.take(runId).map(({ text, sender, attached }) => {
    const from = sender ?? undefined;
    return { text, from, entry: { kind: "steering", parts: [textPart(text), ...attached], from } satisfies Entry };
  });

/** Call it inside a transaction. */
export const withdraw = (services: Services, ids: RunIds, decision: Decision) =>
  resolveDecision(services, ids, decision, "withdrawn", null);

export function resolveDecision(
  services: Services,
  ids: RunIds,
  decision: Decision,
  outcome: EventBody<"decision.resolved">["outcome"],
  answer: Answer | null,
) {
  services.store.decisions.resolve(ids.sessionId, decision.decisionId, answer);
  recordEvent(services, ids, { type: "decision.resolved", decision, outcome, answer });
}

function settledEvent({ redactor }: Services, outcome: Outcome): EventBody<"run.settled"> {
  return {
    type: "run.settled",
    status: STATUS_OF[outcome.code],
    terminalCode: outcome.code,
    terminalReason: outcome.reason && cutMiddle(redactor.redact(outcome.reason), MAX_REASON_CHARS),
    continuedAsRunId: outcome.continuedAsRunId,
    plan: redactor.redactDeep(outcome.plan),
  };
}

function answerOpenCalls(services: Services, ids: RunIds, mayHaveRun: (callId: string) => boolean) {
  const { store } = services;
  const { open, answered } = lastCalls(services, ids);
  if (open.length === 0) return;
  const latestStarts = store.events.latest(ids.runId, "tool.started", open.length + answered);
  const started = new Set(latestStarts.map(({ callId }) => callId));
  for (const { callId, tool } of open) {
    const text = started.has(callId) && mayHaveRun(callId) ? CALL_CUT_OFF : CALL_NOT_RUN;
    store.entries.append(ids.transcriptId, ids.runId, {
      kind: "result",
      callId,
      tool,
      text,
      images: [],
      isError: true,
    });
    if (!started.has(callId)) continue;
    recordEvent(services, ids, {
      type: "tool.completed",
      callId,
      tool,
      isError: true,
      text,
      details: { interrupted: true },
    });
  }
}

/** Only the last reply can have calls without a result. */
function lastCalls({ store }: Services, { transcriptId }: RunIds): { open: Call[]; answered: number } {
  const answered = new Set<string>();
  for (const entry of store.entries.walkBack(transcriptId)) {
    if (entry.kind === "result") answered.add(entry.callId);
    if (entry.kind === "reply") {
      return { open: callsOf(entry.blocks).filter(({ callId }) => !answered.has(callId)), answered: answered.size };
    }
  }
  return { open: [], answered: 0 };
}

function makeEvent(services: Services, { runId, sessionId, parentRunId }: RunIds, body: EventBody): RunEvent {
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
