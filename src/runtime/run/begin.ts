/** A run's first writes. */

import { continuationNote } from "../../agent/prompt/notes.ts";
import { compilePrefix, prefixKey } from "../../agent/prompt/prefix.ts";
import { cutEnd, firstLine } from "../../lib/text.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Sender } from "../../protocol/records.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { keepReserve } from "../../store/reserve.ts";
import type { Store } from "../../store/store.ts";
import type { HostExtras } from "../method.ts";
import { isHeld } from "./hold.ts";
import { screensPrompts } from "./prompts.ts";
import type { Run } from "./run.ts";
import { tellSections } from "./tell-sections.ts";

const MAX_GOAL_CHARS = 20_000;

export function assertIdle(store: Store, sessionId: string) {
  if (store.sessions.isSubagents(sessionId)) {
    throw new XagentError(
      "invalid_request",
      `${sessionId} is a subagent's conversation, and can only be read. Use its parent's.`,
    );
  }
  const { liveRunId } = store.sessions.get(sessionId);
  if (isHeld(store, sessionId)) {
    throw new XagentError("session_busy", `Session ${sessionId} is putting files back. Try again in a moment.`);
  }
  if (!liveRunId) return;
  throw new XagentError(
    "session_busy",
    `Session ${sessionId} is running ${liveRunId}. Wait for it, steer it or interrupt it.`,
  );
}

/** Stores the run's start. Call it in a transaction, together with whatever the run is to begin from. */
export function begin(run: Run, from?: Sender) {
  const { store, owner, redactor, home } = run.services;
  const { runId, sessionId, transcriptId, parentRunId, config } = run;
  const { request, command, checklist, resumedFromRunId, slice, tools, system } = run.terms;
  if (!parentRunId) assertIdle(store, sessionId);
  keepReserve(home.stateDir);
  const goal = cutEnd(redactor.redact(command ? `!${command}` : request), MAX_GOAL_CHARS);
  const ids = { runId, sessionId, transcriptId, parentRunId };
  store.runs.create({ ...ids, owner: owner.claim(), resumedFromRunId, config, checklist, goal, request });
  if (screensPrompts(run)) store.steering.holdAll(runId);
  store.sessions.noteRequest(transcriptId, firstLine(goal, 100));
  run.emit({ type: "run.started", request: request && goal, command, pins: config, resumedFromRunId, slice, from });
  if (checklist.length > 0) run.emit({ type: "checklist.updated", items: checklist });
  run.transcript.open(prefixKey(config, tools), () => ({ ...compilePrefix(config, tools), ...(system && { system }) }));
}

/** Begins a run that goes on from a stopped one. The person said nothing new, so the model gets a note, not a turn. */
export function beginContinuation(run: Run, stoppedRunId: string) {
  const { store } = run.services;
  begin(run);
  tellSections(run);
  const [checkpoint] = store.events.latest(stoppedRunId, "checkpoint", 1);
  const text = continuationNote(
    store.runs.get(stoppedRunId),
    run.terms.request,
    checkpoint,
    run.window.checkpointChars,
  );
  run.transcript.append({ kind: "note", text });
}

export function assertKeepsPolicy(runId: string, config: RunConfig, host: HostExtras) {
  if (!config.hostPolicy || host.policy) return;
  throw new XagentError("invalid_request", `${runId} ran under a host's policy. Go on with it from that host.`);
}
