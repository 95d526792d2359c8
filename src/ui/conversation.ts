/**
 * A session as the terminal and the phone show it: stored pages are added at the start, and events at the end.
 * This file also runs in a browser. Text is kept as it came, and is cleaned when it is drawn.
 */
import type { Decision } from "../protocol/decisions.ts";
import type { EventType, RunEvent } from "../protocol/events.ts";
import type { CallDisplay, ChecklistItem, Refusal, Sender, SessionEntry, Status, Stop } from "../protocol/records.ts";
import type { JsonObject, Permission, RunConfig } from "../protocol/run-config.ts";
import { type CheckState, describeCheck, nextCheckState } from "./check-state.ts";
import { displayOf } from "./conversation-words.ts";

/** A phone gets only part of a run's configuration. */
export type ConversationEvent =
  | RunEvent<Exclude<EventType, "run.started">>
  | (Omit<RunEvent<"run.started">, "pins"> & {
      pins: Pick<RunConfig, "plan" | "subagent"> & { permission?: Permission };
    });

export interface Request {
  kind: "request";
  text: string;
  /** Shown under the message. */
  remark: string;
}

export interface MessageItem {
  kind: "reply" | "reasoning";
  text: string;
  /** Set while it streams. */
  since?: number | undefined;
  tookMs?: number;
}

export interface CallItem {
  kind: "call";
  tool: string;
  display: CallDisplay;
  args: unknown;
  /** The person typed it, after a `!`. */
  isOwn: boolean;
  state: "running" | "waiting" | "done" | "failed";
  /** The output so far, then the result. */
  text: string;
  details?: JsonObject | undefined;
  refusal?: Refusal | undefined;
}

export interface Note {
  kind: "note";
  text: string;
  tone: "info" | "warning" | "error";
  /** That of the notice that it shows. */
  code?: string;
}

export interface Compaction {
  kind: "compaction";
  /** The summary, where it is known. */
  text: string;
  tokens?: [before: number, after: number] | undefined;
}

export interface EndingItem extends Pick<Stop, "terminalCode" | "terminalReason"> {
  kind: "ending";
  /** The run went on as its next slice. */
  isContinued?: boolean;
  tookMs?: number;
}

export type Item = (Request | MessageItem | CallItem | Note | Compaction | EndingItem) & {
  runId?: string | null;
  /** Raised by each change, so that what has not changed is not drawn again. */
  revision?: number;
};

interface LiveRun {
  runId: string;
  kind: "request" | "command" | "compaction";
  status: Status;
  /** While it waits for its provider: when it tries again, in milliseconds since the epoch. */
  retryAt?: number;
  /** Null when it has no request. */
  mode: Permission | "plan" | null;
  startedAt: number;
}

type Outcome = Pick<CallItem, "text" | "details" | "refusal"> & { isError: boolean };

/** A run that finishes sooner than this gets no line about how long it took. */
export const LONG_RUN_MS = 15_000;

export class Conversation {
  items: Item[] = [];
  /** Where the next page of the past begins, or null when it is all here. */
  earlier: number | null = null;
  run: LiveRun | undefined;
  /** How long the latest run had been going at its latest event. */
  elapsedMs = 0;
  /** These four are about the latest run that had a request. */
  checklist: ChecklistItem[] = [];
  isPlanning = false;
  planRunId: string | undefined;
  stoppedRunId: string | undefined;
  check: CheckState | undefined;
  /** Those that wait for an answer, the oldest first. Subagents' are included. */
  readonly decisions = new Map<string, Decision>();

  /** The items that may still change, by the id that their events carry. */
  readonly #messages = new Map<string, MessageItem & Item>();
  readonly #calls = new Map<string, CallItem & Item>();
  /** A page may begin between a call and its result. */
  readonly #resultsAhead = new Map<string, Outcome>();
  /** Replies that were cut off, by run, each with the number of entries still to pass on the way back to its place. */
  readonly #cutReplies = new Map<string | null, { text: string; entriesAfter: number }>();
  readonly #endedRuns = new Set<string>();
  /** The runs that are shown from their events. Their entries would show the same again. */
  readonly #followed = new Set<string | null>();
  readonly #shownNotices = new Set<string>();

  /** How each subagent ended. One may end before the call that started it has its result. */
  readonly #childEndings = new Map<string, Status>();

  follows = (runId: string) => this.#followed.has(runId);

  apply(event: ConversationEvent) {
    if (event.type === "decision.requested") this.decisions.set(event.decision.decisionId, event.decision);
    if (event.type === "decision.resolved") this.decisions.delete(event.decision.decisionId);
    if (event.parentRunId) return this.#followChild(event);

    const { runId } = event;
    const at = Date.parse(event.at);
    const add = (item: Item) => void this.items.push(Object.assign(item, { runId }));
    if (this.run) this.elapsedMs = at - this.run.startedAt;
    this.check = nextCheckState(this.check, event);
    switch (event.type) {
      case "run.started":
        this.#followed.add(runId);
        this.items = this.items.filter((item) => item.runId !== runId);
        this.#calls.clear();
        this.#shownNotices.clear();
        this.join(event);
        if (event.resumedFromRunId) add(note(event.slice > 1 ? `Slice ${event.slice} begins.` : "Continuing."));
        else if (event.request) add(requestOf(event.request, false, event.from));
        return;
      case "run.status":
        if (this.run) this.run.status = event.status;
        return;
      case "permission.changed":
        if (this.run && this.run.mode !== "plan") this.run.mode = event.permission;
        return;
      case "message.delta":
      case "message.completed":
        if (event.kind === "steering")
          return add(requestOf(event.text, true, "from" in event ? event.from : undefined));
        return this.#addToMessage(event, event.kind === "text" ? "reply" : "reasoning", at);
      case "tool.started":
        // A stored page may have had the call already.
        if (!this.#calls.has(event.callId)) add(this.#openCall(event, this.run?.kind === "command"));
        return;
      case "tool.output": {
        const call = this.#calls.get(event.callId);
        return change(call, { text: call?.text + event.text });
      }
      case "tool.completed":
        return this.#closeCall(event.callId, event);
      case "tool.refused": {
        const { code, reason, allowWith } = event;
        return this.#closeCall(event.callId, { text: "", isError: true, refusal: { code, reason, allowWith } });
      }
      case "decision.requested":
        return change(this.#calls.get(event.decision.callId), { state: "waiting" });
      case "decision.resolved":
        return change(this.#calls.get(event.decision.callId), { state: "running" });
      case "checklist.updated":
        this.checklist = event.items;
        return;
      case "check.completed": {
        const { text, isClean } = describeCheck(event);
        return add(note(text, isClean ? "info" : "warning"));
      }
      case "compaction": {
        const { tokensBefore: before, tokensAfter: after } = event;
        return add({ kind: "compaction", text: "", tokens: before && after ? [before, after] : undefined });
      }
      case "notice":
        for (const id of event.discardedMessageIds ?? []) this.#discard(id);
        if (this.run && event.retryAt) this.run.retryAt = Date.parse(event.retryAt);
        return this.addNotice(event);
      case "fast_mode.disabled":
        return add(note("The service refused fast mode, so it is now off.", "warning"));
      case "run.settled":
        return this.#settle(event, at);
      default:
        return;
    }
  }

  /** A notice that was read from the store may also arrive as an event, and is shown once. */
  addNotice({ runId, seq, level, code, text }: RunEvent<"notice">) {
    const key = `${runId} ${seq}`;
    if (!this.#shownNotices.has(key)) this.items.push({ ...note(text, level), code, runId });
    this.#shownNotices.add(key);
  }

  /** Marks a run as live, and adds no item. Call it for a run whose start is in a stored page. */
  join({ runId, request, command, pins, slice, at }: ConversationEvent & { type: "run.started" }) {
    const kind = request ? "request" : command ? "command" : "compaction";
    const mode = !request ? null : pins.plan ? "plan" : (pins.permission ?? null);
    const startedAt = (slice > 1 && this.run?.startedAt) || Date.parse(at);
    this.run = { runId, kind, status: "running", mode, startedAt };
    if (!request) return;
    this.checklist = [];
    this.isPlanning = pins.plan;
    this.planRunId = this.stoppedRunId = undefined;
  }

  #addToMessage(event: RunEvent<"message.delta" | "message.completed">, kind: MessageItem["kind"], at: number) {
    const { type, runId, messageId, text } = event;
    let message = this.#messages.get(messageId);
    if (!message) {
      this.#stopStreaming(at);
      message = { kind, runId, text: "", since: at };
      this.#messages.set(messageId, message);
      this.items.push(message);
    }
    change(message, { text: type === "message.delta" ? message.text + text : text });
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

  #openCall(started: Parameters<typeof displayOf>[0] & { callId: string }, isOwn: boolean): CallItem {
    const { callId, tool, args } = started;
    const call: CallItem = { kind: "call", tool, display: displayOf(started), args, isOwn, state: "running", text: "" };
    this.#calls.set(callId, call);
    return call;
  }

  #closeCall(callId: string, outcome: Outcome) {
    change(this.#calls.get(callId), resultOf(outcome));
    this.#calls.delete(callId);
    this.#showChildEnding(childOf(outcome));
  }

  #followChild(event: ConversationEvent) {
    if (event.type !== "run.settled") return;
    this.#childEndings.set(event.runId, event.status);
    this.#showChildEnding(event.runId);
  }

  #showChildEnding(runId: string | undefined) {
    const status = runId && this.#childEndings.get(runId);
    if (!status) return;
    const call = this.items.findLast((item) => item.kind === "call" && childOf(item) === runId);
    if (call?.kind === "call") change(call, childState(status));
  }

  #settle(event: RunEvent<"run.settled">, at: number) {
    const { runId, status, terminalCode, terminalReason, continuedAsRunId, plan } = event;
    this.#stopStreaming(at);
    for (const call of this.#calls.values()) change(call, { state: "failed", text: "Not run." });
    this.#messages.clear();
    this.#calls.clear();
    this.#endedRuns.add(runId);
    const isContinued = continuedAsRunId !== undefined;
    if (terminalCode !== "finished" || this.elapsedMs >= LONG_RUN_MS)
      this.items.push({ kind: "ending", runId, terminalCode, terminalReason, isContinued, tookMs: this.elapsedMs });
    if (isContinued) return;
    if (plan?.outcome === "plan_ready") this.planRunId = runId;
    if (this.run?.kind === "request" && status !== "completed") this.stoppedRunId = runId;
    this.run = undefined;
  }

  addEarlier({ entries, stops, earlier }: { entries: SessionEntry[]; stops: Stop[]; earlier: number | null }) {
    const stopOf = new Map<string | null, Stop>(stops.map((stop) => [stop.runId, stop]));
    // The newest first, so that a result is known before its call, and a run's ending follows its last entry.
    const newestFirst = [...entries].reverse().flatMap((entry) => {
      const { runId } = entry;
      if (this.#followed.has(runId)) return [];
      const stop = stopOf.get(runId);
      const ending = stop ? this.#ending(stop) : [];
      const items = [...this.#itemsOf(entry), ...this.#cutReplyAt(runId), ...ending];
      return items.map((item) => Object.assign(item, { runId })).reverse();
    });
    this.items = [...newestFirst.reverse(), ...this.items];
    this.earlier = earlier;
  }

  /** For a run that stopped before it had stored anything. */
  addStop(stop: Stop) {
    const ending = this.#ending(stop);
    this.items.push(...this.#cutReplyAt(stop.runId), ...ending);
  }

  #ending({ runId, terminalCode, terminalReason, unfinishedReply: text, steeringAfterReply = 0 }: Stop): Item[] {
    if (this.#endedRuns.has(runId)) return [];
    this.#endedRuns.add(runId);
    if (text?.trim()) this.#cutReplies.set(runId, { text, entriesAfter: steeringAfterReply });
    return [{ kind: "ending", terminalCode, terminalReason }];
  }

  /** Call it for each entry of a run, the newest first. It gives the reply at the entry that the reply followed. */
  #cutReplyAt(runId: string | null): Item[] {
    const reply = this.#cutReplies.get(runId);
    if (!reply || reply.entriesAfter-- > 0) return [];
    this.#cutReplies.delete(runId);
    return [{ kind: "reply", text: reply.text }];
  }

  #itemsOf(entry: SessionEntry): Item[] {
    const { text } = entry;
    switch (entry.kind) {
      case "request":
      case "steering": {
        if (entry.outcome) return [ownCommand(text.slice(1), entry.outcome)];
        const request = requestOf(text, entry.kind === "steering", entry.from);
        return entry.attachments > 0 ? [request, note("Sent with attachments.")] : [request];
      }
      case "reply": {
        const said: MessageItem[] = [
          { kind: "reasoning", text: entry.reasoning },
          { kind: "reply", text },
        ];
        const calls = entry.calls.map((started): CallItem => {
          const { callId, tool, args } = started;
          const result = this.#resultsAhead.get(callId);
          if (!result) return this.#openCall(started, false);
          this.#resultsAhead.delete(callId);
          return { kind: "call", tool, display: displayOf(started), args, isOwn: false, ...resultOf(result) };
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
}

export const note = (text: string, tone: Note["tone"] = "info"): Note => ({ kind: "note", text, tone });

const requestOf = (text: string, isSteering: boolean, from: Sender | undefined): Request => ({
  kind: "request",
  text,
  remark: [from && `from the ${from}`, isSteering && "sent during the run"].filter(Boolean).join(" · "),
});

/** The text of a refused call is the refusal again, worded for the model. */
function resultOf({ text, details, refusal, isError }: Outcome) {
  const result = { state: isError ? "failed" : "done", text: refusal ? "" : text, details, refusal } as const;
  return childOf({ details }) ? { ...result, ...childState(details?.childStatus) } : result;
}

/** The subagent that a call started. Its row stands for the subagent's work, which goes on after the call. */
const childOf = ({ details }: Pick<CallItem, "details">) =>
  details?.childStatus === undefined ? undefined : String(details.runId);

function childState(status: unknown): Pick<CallItem, "state" | "text"> {
  if (status === "completed") return { state: "done", text: "" };
  if (status === "failed") return { state: "failed", text: "It failed." };
  return status === "interrupted" ? { state: "failed", text: "It was stopped." } : { state: "running", text: "" };
}

function ownCommand(command: string, outcome: Outcome): CallItem {
  const scope = outcome.details?.scope;
  const warning = scope === "outside" ? "outside the sandbox" : undefined;
  const display: CallDisplay = { kind: "execute", verb: "Run", subject: command, warning };
  return { kind: "call", tool: "bash", display, args: { command, scope }, isOwn: true, ...resultOf(outcome) };
}

function change<Changed extends Item>(item: Changed | undefined, fields: Partial<Changed>) {
  if (item) Object.assign(item, fields, { revision: (item.revision ?? 0) + 1 });
}
