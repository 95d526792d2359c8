/** The features' say at a run's start, and on each thing that the person sends it. */
import { MESSAGE_WITHHELD } from "../../agent/prompt/notes.ts";
import type { Run } from "./run.ts";

/** Short, since an interrupt waits for it. */
const LAST_SCREENING_MS = 3_000;

const opened = new WeakSet<Run>();

export const screensPrompts = (run: Run) => run.features.some((feature) => feature.screensPrompts?.(run));

/** A request that was refused, or not yet passed when the run stopped, is taken back: no later run sends it. */
export async function openRun(run: Run) {
  if (opened.has(run)) return;
  opened.add(run);
  const isPersons = !run.parentRunId && run.terms.resumedFromRunId === null;
  const isScreened = isPersons && screensPrompts(run);
  try {
    for (const feature of run.features) await feature.atStart?.(run);
    const reason = isScreened ? await whyRefused(run, run.terms.request, run.signal) : undefined;
    if (reason !== undefined) run.stop({ code: "invalid_request", reason });
    run.signal.throwIfAborted();
  } catch (error) {
    if (isScreened) withdrawRequest(run);
    throw error;
  }
}

function withdrawRequest(run: Run) {
  run.record(() => {
    run.transcript.withdrawRequest();
    run.services.store.runs.forgetRequest(run.runId);
  });
}

/** Passes or drops each held message, those that come meanwhile too. */
export async function screenSteering(run: Run, signal = run.signal) {
  const { steering } = run.services.store;
  const next = () => steering.held(run.runId)[0];
  for (let text = next(); text !== undefined; text = next()) {
    const reason = await whyRefused(run, text, signal);
    if (reason === undefined) steering.pass(run.runId, text);
    else dropMessage(run, text, reason);
    signal.throwIfAborted();
  }
}

/** For a run that has stopped. What is still held afterwards is given back to the person when the run settles. */
export async function screenLastMessages(run: Run) {
  try {
    if (run.services.store.steering.held(run.runId).length > 0)
      await screenSteering(run, AbortSignal.timeout(LAST_SCREENING_MS));
  } catch {
    // The run has its ending already.
  }
}

function dropMessage(run: Run, text: string, reason: string) {
  run.record(() => {
    run.services.store.steering.drop(run.runId, text);
    // The model may have stopped, and be asked again only because this message was waiting.
    run.transcript.append({ kind: "note", text: MESSAGE_WITHHELD });
    run.notice("warning", "message_refused", reason);
  });
}

async function whyRefused(run: Run, text: string, signal: AbortSignal): Promise<string | undefined> {
  for (const feature of run.features) {
    const reason = await feature.onPrompt?.(run, text, signal);
    if (reason !== undefined) return reason;
  }
  return undefined;
}
