/** Messages on their way. Each is stored with its call's id, so that it survives a reload and still runs once. */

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
  /** The computer's answer. */
  accepted?: { runId: string; steered: boolean };
  /** It is in the conversation, which may be known before the reply to the call. */
  hasArrived?: boolean;
}

export const savedOutbox = stored<Outgoing[]>("outbox");

export class Outbox {
  #messages = savedOutbox.get() ?? [];
  #latest = "";
  #isSending = false;

  constructor(
    private readonly client: RemoteClient,
    private readonly conversation: Conversation,
    private readonly onChange: () => void,
    private readonly onRejected: (text: string, why: string) => void,
  ) {}

  get waiting() {
    return this.#messages.filter(({ hasArrived }) => !hasArrived);
  }

  add(text: string, plan: boolean) {
    this.#messages.push({ text, plan, after: this.#latest, id: newCallId() });
    this.#save();
    void this.#flush();
  }

  notice(event: ConversationEvent) {
    this.#latest = event.at;
    if ((event.type !== "run.started" && event.type !== "message.completed") || event.from !== "phone") return;
    const text = event.type === "run.started" ? event.request : event.text;
    const message = this.waiting.find(
      (message) => message.wasSent && message.text === text && message.after < event.at,
    );
    if (message) message.hasArrived = true;
  }

  /** Call it whenever the conversation has caught up. */
  settle() {
    // A secret in a message is masked, so it may arrive unrecognised. But a run takes in all its steering before it ends.
    const isWaiting = ({ hasArrived, accepted }: Outgoing) =>
      !accepted || (!hasArrived && accepted.steered && accepted.runId === this.conversation.run?.runId);
    const left = this.#messages.filter(isWaiting);
    if (left.length < this.#messages.length) {
      this.#messages = left;
      this.#save();
    }
    void this.#flush();
  }

  async #flush() {
    const message = this.#messages.find(({ accepted }) => !accepted);
    // During a command or a compaction the call would get no reply for so long that the page would seem offline.
    const isBusy = (this.conversation.run?.kind ?? "request") !== "request";
    if (!message || this.#isSending || isBusy) return;
    this.#isSending = message.wasSent = true;
    this.#save();
    const { id, text: prompt, plan } = message;
    try {
      const { runId, steered } = await this.client.call({ id, method: "sessions.send", params: { prompt, plan } });
      message.accepted = { runId, steered };
      message.hasArrived ||= !steered && this.conversation.follows(runId);
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      this.#messages = this.#messages.filter((other) => other !== message);
      this.onRejected(prompt, error.message);
    }
    this.#isSending = false;
    this.#save();
    await this.#flush();
  }

  #save() {
    savedOutbox.set(this.#messages);
    this.onChange();
  }
}
