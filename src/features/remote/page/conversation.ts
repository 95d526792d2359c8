/** What the page shows, worked out from the session's entries and events. It knows nothing of the DOM. */
import type { Decision } from "../../../protocol/decisions.ts";
import type { ChecklistItem, SessionEntry, Status, Stop } from "../../../protocol/records.ts";
import type { GuestEvent } from "../guest-methods.ts";

type CallState = "running" | "done" | "failed" | "refused";

type Content =
  | { kind: "person" | "text" | "reasoning" | "info" | "warning" | "plan" }
  | { kind: "call"; tool: string; args: unknown; state: CallState; diff?: string };

/** An item that changes is replaced, so a view can tell by identity. */
export type Item = Content & { key: string; runId: string | null; text: string };

export interface Child {
  title: string;
  status: Status;
  lastCall?: { tool: string; args: unknown };
}

const MAX_LIVE_OUTPUT_CHARS = 20_000;
const PLAN_BLOCK = /<proposed_plan\s*>(.*)<\/proposed_plan\s*>/s;
const COMPACTED = "Earlier messages were summarised.";

type Outcome = Pick<SessionEntry & { kind: "result" }, "text" | "isError" | "details" | "refusal">;

function outcomeOf({ text, isError, details, refusal }: Outcome): { text: string; state: CallState; diff?: string } {
  if (refusal) return { text: refusal.reason, state: "refused" };
  return {
    text,
    state: isError ? "failed" : "done",
    diff: typeof details?.diff === "string" ? details.diff : undefined,
  };
}

function itemOfStop({ runId, terminalCode, terminalReason }: Stop): Item {
  const key = `${runId}/stop`;
  if (terminalCode === "aborted") return { kind: "info", key, runId, text: "Stopped." };
  return { kind: "warning", key, runId, text: terminalReason ?? "The run ended early." };
}

const unfinishedOf = ({ runId, unfinishedReply = "" }: Stop): Item => ({
  kind: "text",
  key: `${runId}/unfinished`,
  runId,
  text: unfinishedReply,
});

export class Conversation {
  /** In order, by key. */
  items = new Map<string, Item>();
  live: { runId: string; status: Status } | undefined;
  isPlanning = false;
  /** The run whose plan can be implemented now. */
  planRunId: string | undefined;
  checklist: ChecklistItem[] = [];
  readonly children = new Map<string, Child>();
  readonly decisions = new Map<string, Decision>();

  /** The runs that are shown from their events. Their entries would show the same again. */
  readonly #followed = new Set<string | null>();
  /** A call and its result may be on different pages of entries. */
  readonly #results = new Map<string, SessionEntry & { kind: "result" }>();
  #earliestRunId: string | null = null;
  /** A model may use a call's id again, so this gives the latest item with it. */
  readonly #callKeys = new Map<string, string>();

  follows = (runId: string) => this.#followed.has(runId);

  addEarlier(entries: SessionEntry[], stops: Stop[]) {
    const items: Item[] = [];
    for (const entry of [...entries].reverse()) {
      if (this.#followed.has(entry.runId)) continue;
      const stop = entry.runId !== this.#earliestRunId && stops.find(({ runId }) => runId === entry.runId);
      this.#earliestRunId = entry.runId;
      items.unshift(...this.#itemsOf(entry), ...(stop ? [unfinishedOf(stop), itemOfStop(stop)] : []));
    }
    this.items = new Map([...items.map((item) => [item.key, item] as const), ...this.items]);
  }

  apply(event: GuestEvent) {
    if (event.type === "decision.requested") this.decisions.set(event.decision.decisionId, event.decision);
    else if (event.type === "decision.resolved") this.decisions.delete(event.decision.decisionId);
    else if (event.parentRunId) this.#applyToChild(event);
    else this.#applyToRun(event);
  }

  #applyToRun(event: GuestEvent) {
    const { runId } = event;
    const add = (kind: "person" | "info" | "warning" | "plan", text: string) =>
      this.#put({ kind, key: `${runId}/${event.seq}`, runId, text });

    switch (event.type) {
      case "run.started":
        this.#followed.add(runId);
        this.#remove((item) => item.runId === runId);
        this.live = { runId, status: "running" };
        // A compaction or a person's own command has no request, and leaves the plan and the checklist standing.
        if (!event.request) break;
        if (!event.resumedFromRunId) add("person", event.request);
        this.isPlanning = event.pins.plan;
        this.planRunId = undefined;
        this.checklist = [];
        this.children.clear();
        break;
      case "run.status":
        this.live = { runId, status: event.status };
        break;
      case "run.settled":
        this.live = undefined;
        if (event.plan?.outcome === "plan_ready") {
          const reply = [...this.items.values()].findLast(({ kind }) => kind === "text");
          if (reply) this.#put({ ...reply, text: reply.text.replace(PLAN_BLOCK, "") });
          add("plan", event.plan.body ?? "");
          this.planRunId = runId;
        } else if (event.status !== "completed" && !event.continuedAsRunId) this.#put(itemOfStop(event));
        break;
      case "message.delta":
      case "message.completed": {
        const { messageId: key, kind } = event;
        const before = event.type === "message.delta" ? (this.items.get(key)?.text ?? "") : "";
        this.#put({ kind: kind === "steering" ? "person" : kind, key, runId, text: before + event.text });
        break;
      }
      case "tool.started": {
        const key = `${runId}/${event.seq}`;
        this.#callKeys.set(event.callId, key);
        this.#put({ kind: "call", key, runId, text: "", tool: event.tool, args: event.args, state: "running" });
        break;
      }
      case "tool.output":
        this.#changeCall(event.callId, ({ text }) => ({ text: (text + event.text).slice(-MAX_LIVE_OUTPUT_CHARS) }));
        break;
      case "tool.completed":
        this.#changeCall(event.callId, () => outcomeOf(event));
        break;
      case "tool.refused":
        this.#changeCall(event.callId, () => ({ text: event.reason, state: "refused" }));
        break;
      case "checklist.updated":
        this.checklist = event.items;
        break;
      case "compaction":
        add("info", COMPACTED);
        break;
      case "notice":
        for (const key of event.discardedMessageIds ?? []) this.items.delete(key);
        add(event.level, event.text);
        break;
    }
  }

  #applyToChild(event: GuestEvent) {
    if (event.type === "run.started" && event.pins.subagent) {
      if (event.resumedFromRunId) this.children.delete(event.resumedFromRunId);
      this.children.set(event.runId, { ...event.pins.subagent, status: "running" });
    }
    const child = this.children.get(event.runId);
    if (!child) return;
    if (event.type === "run.status" || event.type === "run.settled") child.status = event.status;
    if (event.type === "tool.started") child.lastCall = event;
  }

  /** Entries come here the newest first, so that a result is known before its call. */
  #itemsOf(entry: SessionEntry): Item[] {
    const { runId, text } = entry;
    const key = `entry/${entry.entryId}`;
    switch (entry.kind) {
      case "request":
      case "steering":
        if (!entry.outcome) return [{ kind: "person", key, runId, text }];
        return [
          { kind: "call", key, runId, tool: "bash", args: { command: text.slice(1) }, ...outcomeOf(entry.outcome) },
        ];
      case "compaction":
        return [{ kind: "info", key, runId, text: COMPACTED }];
      case "result":
        this.#results.set(entry.callId, entry);
        return [];
      case "reply": {
        const calls = entry.calls.map(({ callId, tool, args }): Item => {
          const outcome = outcomeOf(this.#results.get(callId) ?? { text: "", isError: false });
          return { kind: "call", key: `${key}/${callId}`, runId, tool, args, ...outcome };
        });
        return [
          { kind: "reasoning", key: `${key}/reasoning`, runId, text: entry.reasoning },
          { kind: "text", key, runId, text: text.replace(PLAN_BLOCK, "") },
          { kind: "plan", key: `${key}/plan`, runId, text: PLAN_BLOCK.exec(text)?.[1]?.trim() ?? "" },
          ...calls,
        ];
      }
    }
  }

  #put(item: Item) {
    this.items.set(item.key, item);
  }

  #remove(test: (item: Item) => boolean) {
    for (const item of this.items.values()) if (test(item)) this.items.delete(item.key);
  }

  #changeCall(callId: string, change: (call: Item) => { text: string; state?: CallState; diff?: string }) {
    const call = this.items.get(this.#callKeys.get(callId) ?? "");
    if (call?.kind === "call") this.#put({ ...call, ...change(call) });
  }
}
