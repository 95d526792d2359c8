/**
 * Messages on their way. Each is stored with its call's id, so that it runs once whichever tab sends it, and however
 * often. The tabs share the list, so every change starts from what is stored.
 */

import type { Conversation, ConversationEvent } from "../../../ui/conversation.ts";
import { CallError, newCallId, type RemoteClient } from "./client.ts";
import { stored } from "./stored.ts";

export interface Outgoing {
  text: string;
  plan: boolean;
  /** When the latest known event happened, by the computer's clock. The message can only turn up after that. */
  after: string;
  id: string;
  wasSent?: boolean;
  /** The computer has it, and holds it until the session is free. */
  isQueued?: boolean;
  /** The computer's answer. */
  accepted?: { runId: string; steered: boolean };
  /** It is in the conversation, which may be known before the reply to the call. */
  hasArrived?: boolean;
}

const saved = stored<Outgoing[]>("outbox");
const messages = () => saved.get() ?? [];

/** Empties the outbox, and gives the messages that the computer is not known to have. */
export function takeUnsent() {
  const unsent = messages().filter(({ accepted, isQueued, hasArrived }) => !accepted && !isQueued && !hasArrived);
  saved.set(undefined);
  return unsent;
}

export class Outbox {
  #latest = "";
  #isSending = false;
  /** The run behind which each queued message was last found waiting. Asking again is no use until that run ends. */
  readonly #queuedBehind = new Map<string, string>();

  constructor(
    private readonly client: RemoteClient,
    private readonly conversation: Conversation,
    private readonly onChange: () => void,
    private readonly onRejected: (message: Outgoing, why: string) => void,
  ) {
    saved.watch(() => {
      onChange();
      // The tab that added a message may be closed before it has sent it.
      void this.#flush();
    });
  }

  get waiting() {
    return messages().filter(({ hasArrived }) => !hasArrived);
  }

  add(text: string, plan: boolean) {
    this.#save([...messages(), { text, plan, after: this.#latest, id: newCallId() }]);
    void this.#flush();
  }

  notice(event: ConversationEvent) {
    this.#latest = event.at;
    if ((event.type !== "run.started" && event.type !== "message.completed") || event.from !== "phone") return;
    const text = event.type === "run.started" ? event.request : event.text;
    const message = this.waiting.find(
      (message) => message.wasSent && message.text === text && message.after < event.at,
    );
    if (message) this.#change(message.id, { hasArrived: true });
  }

  /** Call it whenever the conversation has caught up. */
  settle() {
    // A secret in a message is masked, so it may arrive unrecognised. But a run takes in all its steering before it ends.
    const isWaiting = ({ hasArrived, accepted }: Outgoing) =>
      !accepted || (!hasArrived && accepted.steered && accepted.runId === this.conversation.run?.runId);
    if (!messages().every(isWaiting)) this.#save(messages().filter(isWaiting));
    void this.#flush();
  }

  async #flush() {
    const liveRunId = this.conversation.run?.runId;
    const isDue = ({ id, accepted }: Outgoing) => !accepted && !(liveRunId && this.#queuedBehind.get(id) === liveRunId);
    const due = messages().filter(isDue);
    const message = due.find(({ isQueued }) => !isQueued) ?? due[0];
    if (!message || this.#isSending) return;
    this.#isSending = true;
    const { id, text: prompt, plan } = message;
    this.#change(id, { wasSent: true });
    try {
      const params = { prompt, plan };
      const { runId, steered } = await this.client.call({ id, method: "sessions.send", params, mayWait: true });
      const isShown = !steered && this.conversation.follows(runId);
      this.#change(id, { accepted: { runId, steered }, ...(isShown && { hasArrived: true }) });
      // The answer to an earlier attempt may be about a run that has ended, so no event will follow it.
      if (message.wasSent) this.settle();
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      if (error.code === "still_waiting") {
        if (liveRunId) this.#queuedBehind.set(id, liveRunId);
        this.#change(id, { isQueued: true });
      } else if (messages().some((other) => other.id === id)) {
        this.#save(messages().filter((other) => other.id !== id));
        this.onRejected(message, error.message);
      }
    }
    this.#isSending = false;
    await this.#flush();
  }

  #change(id: string, fields: Partial<Outgoing>) {
    this.#save(messages().map((message) => (message.id === id ? { ...message, ...fields } : message)));
  }

  #save(all: Outgoing[]) {
    saved.set(all.filter(({ accepted, hasArrived }) => !(accepted && hasArrived)));
    this.onChange();
  }
}
