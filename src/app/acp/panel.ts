import {
  type AgentContext,
  type ClientCapabilities,
  methods,
  type RequestPermissionRequest,
  type SessionUpdate,
} from "@agentclientprotocol/sdk";
import type { Notice } from "../../protocol/events.ts";
import { plain } from "../../ui/plain.ts";
import { quoted, textBlock } from "./content.ts";

/** Where the editor shows one session. */
export class Panel {
  constructor(
    private readonly editor: AgentContext,
    readonly capabilities: ClientCapabilities,
    readonly sessionId: string,
  ) {}

  /** Resolves when it is written, so a slow editor slows the events. It fails only once the editor has gone. */
  async show(update: SessionUpdate) {
    await this.editor.notify(methods.client.session.update, { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** An editor that has no place for notices gets a message, set apart from the model's. */
  tell(severity: Notice["level"], text: string) {
    return this.show(
      this.capabilities.session?.notices
        ? { sessionUpdate: "notice", severity, title: plain(text) }
        : { sessionUpdate: "agent_message_chunk", messageId: crypto.randomUUID(), content: textBlock(quoted(text)) },
    );
  }

  /** When `withdrawn` aborts, the editor is told to take the request away, and this rejects. */
  async askPermission(request: Omit<RequestPermissionRequest, "sessionId">, withdrawn: AbortSignal) {
    const { outcome } = await this.editor.request(
      methods.client.session.requestPermission,
      { sessionId: this.sessionId, ...request },
      { cancellationSignal: withdrawn, stopWaitingOnCancel: true },
    );
    return outcome.outcome === "selected" ? outcome.optionId : undefined;
  }
}
