/** A session's transcript as items: stored pages are added at the start, and events at the end. */

import type { RunEvent } from "../../../protocol/events.ts";
import type { Sender, SessionEntry, Stop } from "../../../protocol/records.ts";
import type { Result } from "../../../runtime/method-table.ts";
import { type Call, change, type Item, type Message, note } from "./items.ts";

type Page = Pick<Result<"sessions.get">, "entries" | "stops" | "earlier">;
type Outcome = Pick<Call, "text" | "details" | "refusal"> & { isError: boolean };

/** A shorter run needs no word on how long it took. */
export const LONG_RUN_MS = 15_000;

const outcomeOf = ({ text, details, refusal, isError }: Outcome): Partial<Call> => ({
  state: isError ? "failed" : "done",
  text,
  details,
  refusal,
});

const requestOf = (text: string, isSteering: boolean, from: Sender | undefined): Item => ({
  kind: "request",
  text,
  remark: [from && `from the ${from}`, isSteering && "sent during the run"].filter(Boolean).join(" · "),
});

export class Log {
  items: Item[] = [];
  /** Where the next page of the past begins, or null when it is all here. */
  earlier: number | null = null;
  /** Those that may still change, by the id that their events carry. */
  readonly #messages = new Map<string, Message & Item>();
  readonly #calls = new Map<string, Call & Item>();
  /** A page may begin between a call and its result. */
  readonly #resultsAhead = new Map<string, Outcome>();
  readonly #endedRuns = new Set<string>();
  #isOwnCommand = false;

  addEarlier({ entries, stops, earlier }: Page) {
    const stopOf = new Map(stops.map((stop) => [stop.runId, stop]));
    const newestFirst = entries.toReversed().flatMap((entry) => {
      const stop = stopOf.get(entry.runId ?? "");
      return [...this.#itemsOf(entry), ...(stop ? this.#ending(stop) : [])].reverse();
    });
    this.items = [...newestFirst.reverse(), ...this.items];
    this.earlier = earlier;
  }

  /** For a run that stopped before it had stored anything. */
  addStop(stop: Stop) {
    this.items.push(...this.#ending(stop));
  }

  #ending({ runId, terminalCode, terminalReason, unfinishedReply: text }: Stop): Item[] {
    if (this.#endedRuns.has(runId)) return [];
    this.#endedRuns.add(runId);
    const ending: Item = { kind: "ending", terminalCode, terminalReason };
    return text?.trim() ? [{ kind: "reply", text }, ending] : [ending];
  }

  #itemsOf(entry: SessionEntry): Item[] {
    const { text } = entry;
    switch (entry.kind) {
      case "request":
      case "steering": {
        const { outcome, attachments } = entry;
        if (outcome) {
          const args = { command: text.slice(1), scope: outcome.details.scope };
          return [{ kind: "call", tool: "bash", args, isOwn: true, state: "done", text, ...outcomeOf(outcome) }];
        }
        const request = requestOf(text, entry.kind === "steering", entry.from);
        return attachments > 0 ? [request, note("Sent with attachments.")] : [request];
      }
      case "reply": {
        const said: Message[] = [
          { kind: "reasoning", text: entry.reasoning },
          { kind: "reply", text },
        ];
        const calls = entry.calls.map(({ callId, tool, args }) => {
          const call: Call = { kind: "call", tool, args, state: "running", text: "" };
          const result = this.#resultsAhead.get(callId);
          if (this.#resultsAhead.delete(callId) && result) return { ...call, ...outcomeOf(result) };
          this.#calls.set(callId, call);
          return call;
        });
        return [...said.filter((message) => message.text.trim()), ...calls];
      }
      case "result":
        this.#resultsAhead.set(entry.callId, entry);
        return [];
      case "compaction":
        return [{ kind: "compaction", text }];
    }
  }

  /** `tookMs` is how long the event's run has been going. */
  apply(event: RunEvent, tookMs: number) {
    const at = Date.parse(event.at);
    switch (event.type) {
      case "run.started":
        this.#isOwnCommand = event.command !== undefined;
        if (event.resumedFromRunId)
          this.items.push(note(event.slice > 1 ? `Slice ${event.slice} begins.` : "Continuing."));
        else if (event.request) this.items.push(requestOf(event.request, false, event.from));
        return;
      case "message.delta":
      case "message.completed":
        return this.#addToMessage(event, at);
      case "tool.started": {
        if (this.#calls.has(event.callId)) return;
        const { tool, args } = event;
        const call: Call = { kind: "call", tool, args, isOwn: this.#isOwnCommand, state: "running", text: "" };
        this.#calls.set(event.callId, call);
        return void this.items.push(call);
      }
      case "tool.output": {
        const call = this.#calls.get(event.callId);
        return change(call, { text: call?.text + event.text });
      }
      case "tool.completed":
      case "tool.refused": {
        const outcome = "code" in event ? { text: "", refusal: event, isError: true } : event;
        change(this.#calls.get(event.callId), outcomeOf(outcome));
        return void this.#calls.delete(event.callId);
      }
      case "decision.requested":
      case "decision.resolved": {
        const state = event.type === "decision.requested" ? "waiting" : "running";
        return change(this.#calls.get(event.decision.callId), { state });
      }
      case "compaction": {
        const { tokensBefore: before, tokensAfter: after } = event;
        return void this.items.push({
          kind: "compaction",
          text: "",
          tokens: before && after ? [before, after] : undefined,
        });
      }
      case "notice":
        for (const id of event.discardedMessageIds ?? []) this.#discard(id);
        return void this.items.push(note(event.text, event.level));
      case "fast_mode.disabled":
        return void this.items.push(note("The service refused fast mode, so it is now off.", "warning"));
      case "run.settled":
        return this.#settle(event, at, tookMs);
      default:
        return;
    }
  }

  #addToMessage(event: RunEvent<"message.delta" | "message.completed">, at: number) {
    const { type, messageId, kind, text } = event;
    if (kind === "steering")
      return void this.items.push(requestOf(text, true, "from" in event ? event.from : undefined));
    if (!this.#messages.has(messageId)) {
      this.#stopStreaming(at);
      const message: Message = { kind: kind === "text" ? "reply" : kind, text: "", since: at };
      this.#messages.set(messageId, message);
      this.items.push(message);
    }
    const message = this.#messages.get(messageId);
    change(message, { text: type === "message.delta" ? message?.text + text : text });
    if (type === "message.delta") return;
    this.#stopStreaming(at);
    this.#messages.delete(messageId);
  }

  #stopStreaming(at: number) {
    for (const message of this.#messages.values()) {
      if (message.since) change(message, { since: undefined, tookMs: at - message.since });
    }
  }

  #discard(messageId: string) {
    const message = this.#messages.get(messageId);
    this.#messages.delete(messageId);
    this.items = this.items.filter((item) => item !== message);
  }

  #settle({ runId, terminalCode, terminalReason }: RunEvent<"run.settled">, at: number, tookMs: number) {
    this.#stopStreaming(at);
    for (const call of this.#calls.values()) change(call, { state: "failed", text: "Not run." });
    this.#endedRuns.add(runId);
    this.#messages.clear();
    this.#calls.clear();
    if (terminalCode === "finished" && tookMs < LONG_RUN_MS) return;
    this.items.push({ kind: "ending", terminalCode, terminalReason, tookMs });
  }
}
