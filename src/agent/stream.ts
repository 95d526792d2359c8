/** Text on its way to clients while it is still being produced. */

import { newId } from "../lib/ids.ts";
import { type Redactor, StreamRedactor } from "../lib/redaction/redactor.ts";
import type { Agent } from "./agent.ts";

interface ShownMessage {
  messageId: string;
  kind: "text" | "reasoning";
  text: string;
}

/** Shows a reply as it streams. Each stretch of text or of reasoning is one message. */
export class ReplyStream {
  #messages: ShownMessage[] = [];
  #live: LiveText | undefined;

  constructor(private readonly agent: Agent) {}

  push(kind: ShownMessage["kind"], text: string) {
    if (!text) return;
    let message = this.#messages.at(-1);
    if (message?.kind !== kind) {
      this.#live?.end();
      const messageId = newId("msg");
      message = { messageId, kind, text: "" };
      this.#messages.push(message);
      this.#live = new LiveText(this.agent.redactor, (text) =>
        this.agent.emit({ type: "message.delta", messageId, kind, text }),
      );
    }
    message.text += text;
    this.#live?.push(text);
  }

  complete() {
    this.#live?.end();
    for (const message of this.#messages) this.agent.emit({ type: "message.completed", ...message });
  }

  /** Returns the ids of the messages that will never be completed. */
  discard(): string[] {
    this.#live?.abandon();
    this.#live = undefined;
    return this.#messages.splice(0).map(({ messageId }) => messageId);
  }
}

const BATCH_MS = 30;

/** Gathers text into batches, and redacts a secret that spans two of them. */
export class LiveText {
  readonly #redactor: StreamRedactor;
  #batch = "";
  #timer: Timer | undefined;

  constructor(
    redactor: Redactor,
    private readonly show: (text: string) => void,
  ) {
    this.#redactor = new StreamRedactor(redactor);
  }

  push(text: string) {
    this.#batch += text;
    this.#timer ??= setTimeout(() => this.#flush(false), BATCH_MS);
  }

  end() {
    this.#flush(true);
  }

  /** For text that was cut off. What is held back may be the start of a credential, so it is never shown. */
  abandon() {
    this.#flush(false);
  }

  #flush(isLast: boolean) {
    clearTimeout(this.#timer);
    this.#timer = undefined;
    const text = this.#redactor.push(this.#batch) + (isLast ? this.#redactor.end() : "");
    this.#batch = "";
    if (text) this.show(text);
  }
}
