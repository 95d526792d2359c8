/** The agent's event log and inbox, kept in the store. */

import type { EventLog, Inbox } from "../agent/agent.ts";
import { MESSAGE_WITHHELD } from "../agent/prompt/notes.ts";
import type { EntryLog } from "../agent/transcript.ts";
import type { Store } from "../store/store.ts";
import type { LiveRun } from "./live-run.ts";
import { endingOf, recordEvent, takeMessages } from "./settle.ts";

/** Short, since an interrupt waits for it. */
const LAST_SCREENING_MS = 3_000;

export const entryLog = ({ entries }: Store, transcriptId: string, runId: string): EntryLog => ({
  runId,
  transcriptId,
  append: (entry) => entries.append(transcriptId, runId, entry),
  newestFirst: () => entries.walkBack(transcriptId),
  latestPrefix: () => entries.latest(transcriptId, "prefix"),
  cutBefore: (entryId) => entries.leaveOut(transcriptId, entryId),
});

export function storedLog(run: LiveRun): EventLog {
  const { services, runId } = run;
  const { store } = services;
  return {
    ...entryLog(store, run.transcriptId, runId),

    emit(event) {
      if (event.type === "run.status") store.runs.setStatus(runId, event.status);
      if (event.type === "usage.updated") store.runs.setUsage(runId, event.usage);
      recordEvent(services, run, event);
    },

    // Nothing is written once the run has settled, even if another process settled it.
    transaction(work) {
      if (store.sql.inTransaction) return work();
      try {
        store.transaction(() => {
          if (store.runs.isLive(runId)) work();
          else run.stop({ code: "stalled", reason: "Another process settled this run." });
        });
      } catch (error) {
        run.stop(endingOf(error, services.home.stateDir));
      }
    },
  };
}

/** Any process can add a message. If a feature has an `onPrompt` hook, each is held until the hook has passed it. */
export class StoredInbox implements Inbox {
  readonly #steering: Store["steering"];

  constructor(private readonly run: LiveRun) {
    this.#steering = run.services.store.steering;
  }

  isEmpty = () => this.#steering.waiting(this.run.runId).length === 0;
  hasReady = () => this.#steering.ready(this.run.runId).length > 0;
  delivered = () => this.#steering.delivered(this.run.runId);
  take = () => takeMessages(this.run.services.store, this.run.runId);

  /** A request that was refused, or not yet passed when the run stopped, is taken back: no later run sends it. */
  async screenRequest(first: () => Promise<void>) {
    const { run } = this;
    const isScreened = run.task === "request" && !run.parent && run.hooks.some(({ onPrompt }) => onPrompt);
    try {
      await first();
      const reason = isScreened ? await this.#whyRefused(run.agent.request, run.signal) : undefined;
      if (reason !== undefined) run.stop({ code: "invalid_request", reason });
      run.signal.throwIfAborted();
    } catch (error) {
      if (!isScreened) throw error;
      run.transaction(() => {
        run.agent.transcript.withdrawRequest();
        run.services.store.runs.forgetRequest(run.runId);
      });
      throw error;
    }
  }

  /** Passes or drops each held message, those that come meanwhile too. */
  async screen(signal = this.run.signal) {
    const next = () => this.#steering.held(this.run.runId)[0];
    for (let text = next(); text !== undefined; text = next()) {
      const reason = await this.#whyRefused(text, signal);
      if (reason === undefined) this.#steering.pass(this.run.runId, text);
      else this.#drop(text, reason);
      signal.throwIfAborted();
    }
  }

  /** For a run that has stopped. What is still held afterwards is given back to the person when the run settles. */
  async screenLast() {
    try {
      if (this.#steering.held(this.run.runId).length > 0) await this.screen(AbortSignal.timeout(LAST_SCREENING_MS));
    } catch {
      // The run has its ending already.
    }
  }

  #drop(text: string, reason: string) {
    const { run } = this;
    run.transaction(() => {
      this.#steering.drop(run.runId, text);
      // The model may have stopped, and be asked again only because this message was waiting.
      run.addNote(MESSAGE_WITHHELD);
      run.notice("warning", "message_refused", reason);
    });
  }

  async #whyRefused(text: string, signal: AbortSignal): Promise<string | undefined> {
    for (const hooks of this.run.hooks) {
      const reason = await hooks.onPrompt?.(text, signal);
      if (reason !== undefined) return reason;
    }
    return undefined;
  }
}
