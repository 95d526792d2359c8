/** Ending a run. It works from the store alone, so any process can do it for an owner that is gone. */

import { CALL_CUT_OFF, CALL_NOT_RUN } from "../../agent/prompt/notes.ts";
import { cutMiddle } from "../../lib/text.ts";
import { type Call, callsOf } from "../../protocol/conversation.ts";
import { type Decision, isForJob } from "../../protocol/decisions.ts";
import type { EventBody, RunEvent } from "../../protocol/events.ts";
import { type Plan, STATUS_OF } from "../../protocol/records.ts";
import type { RunIds } from "../../store/runs.ts";
import type { Services } from "../services.ts";
import type { Ending } from "./ending.ts";
import { recordEvent } from "./journal.ts";
import { changeSettings } from "./settings.ts";
import { returnHeld, takeSteering } from "./steering.ts";

const MAX_REASON_CHARS = 4_000;

export interface Outcome extends Ending {
  text?: string;
  output?: unknown;
  plan?: Plan | undefined;
  checkpoint?: EventBody<"checkpoint"> | undefined;
  /** The calls that had begun, if the owner is there to say. */
  underWay?: Set<string>;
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
    const mayHaveRun = (callId: string) => outcome.underWay?.has(callId) ?? !notStarted.includes(callId);
    answerOpenCalls(services, ids, mayHaveRun);
    takeSteering(store, runId, (entry, event) => {
      store.entries.append(transcriptId, runId, entry);
      emit(event);
    });
    returnHeld(store, runId, emit);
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

/** Call it inside a transaction. */
export function withdraw(services: Services, ids: RunIds, decision: Decision) {
  services.store.decisions.resolve(ids.sessionId, decision.decisionId, null);
  recordEvent(services, ids, { type: "decision.resolved", decision, outcome: "withdrawn", answer: null });
}

export function settledEvent({ redactor }: Services, outcome: Outcome): EventBody<"run.settled"> {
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
