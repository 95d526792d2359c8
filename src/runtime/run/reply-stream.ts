import { newId } from "../../lib/ids.ts";
import { LiveText } from "./live-text.ts";
import type { Run } from "./run.ts";

interface ShownMessage {
  messageId: string;
  kind: "text" | "reasoning";
  text: string;
}

/** Shows a reply as it streams. Each stretch of text or of reasoning is one message. */
export class ReplyStream {
  #messages: ShownMessage[] = [];
  #live: LiveText | undefined;

  constructor(private readonly run: Run) {}

  push(kind: ShownMessage["kind"], text: string) {
    if (!text) return;
    let message = this.#messages.at(-1);
    if (message?.kind !== kind) {
      this.#live?.end();
      const messageId = newId("msg");
      message = { messageId, kind, text: "" };
      this.#messages.push(message);
      this.#live = new LiveText(this.run.services.redactor, (text) =>
        this.run.emit({ type: "message.delta", messageId, kind, text }),
      );
    }
    message.text += text;
    this.#live?.push(text);
  }

  complete() {
    this.#live?.end();
    for (const message of this.#messages) this.run.emit({ type: "message.completed", ...message });
  }

  /** Returns the ids of the messages that will never be completed. */
  discard(): string[] {
    this.#live?.abandon();
    this.#live = undefined;
    return this.#messages.splice(0).map(({ messageId }) => messageId);
  }
}
