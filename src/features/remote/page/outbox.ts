/** Messages on their way. Each is stored with its call's id, so that it survives a reload and still runs once. */

import type { Conversation, ConversationEvent } from "../../../ui/conversation.ts";
import { CallError, newCallId, type RemoteClient } from "./client.ts";
import { stored } from "./stored.ts";

export interface Outgoing {
  text: string;
  plan: boolean;
  /** When the latest known event happened, by the computer's clock. The message can only turn up after that. */
  after: string;
  /** Fixed before it is first sent. With a `runId` it steers that run. */
  call?: { id: string; runId?: string | undefined };
  isAccepted?: boolean;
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
    this.#messages.push({ text, plan, after: this.#latest });
    this.#save();
    void this.#flush();
  }

  notice(event: ConversationEvent) {
    this.#latest = event.at;
    if ((event.type !== "run.started" && event.type !== "message.completed") || event.from !== "phone") return;
    const text = event.type === "run.started" ? event.request : event.text;
    const message = this.waiting.find((message) => message.call && message.text === text && message.after < event.at);
    if (message) message.hasArrived = true;
  }

  /** Call it whenever the conversation has caught up. */
  settle() {
    // A secret in a message is masked, so it may arrive unrecognised. But a run takes in all its steering before it ends.
    const isQueued = ({ hasArrived, call }: Outgoing) =>
      !hasArrived && call?.runId !== undefined && call.runId === this.conversation.run?.runId;
    const left = this.#messages.filter((message) => !message.isAccepted || isQueued(message));
    if (left.length < this.#messages.length) {
      this.#messages = left;
      this.#save();
    }
    void this.#flush();
  }

  async #flush() {
    const next = this.#messages.find(({ isAccepted }) => !isAccepted);
    if (!next || this.#isSending) return;
    this.#isSending = true;
    const isSettled = await this.#send(next);
    this.#isSending = false;
    this.#save();
    if (isSettled) await this.#flush();
  }

  /** False if a run began or ended meanwhile. Its event is on the way, and the next flush will know better. */
  async #send(message: Outgoing): Promise<boolean> {
    message.call ??= { id: newCallId(), runId: this.conversation.run?.runId };
    this.#save();
    const { text, plan, call } = message;
    const { id, runId } = call;
    try {
      if (runId) await this.client.call({ id, method: "runs.steer", params: { runId, text } });
      else {
        const started = await this.client.call({ id, method: "sessions.run", params: { prompt: text, plan } });
        message.hasArrived ||= this.conversation.follows(started.runId);
      }
      message.isAccepted = true;
    } catch (error) {
      if (!(error instanceof CallError)) throw error;
      if (error.code === "session_busy" || error.code === "run_not_live") {
        message.call = undefined;
        return runId !== this.conversation.run?.runId;
      }
      this.#messages = this.#messages.filter((other) => other !== message);
      this.onRejected(text, error.message);
    }
    return true;
  }

  #save() {
    savedOutbox.set(this.#messages);
    this.onChange();
  }
}
