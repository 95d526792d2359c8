/** The conversation as the model sees it, derived from the session's branch and extended one entry at a time. */
import { entryTokens, prefixTokens, tokensIn } from "../../agent/compaction/window.ts";
import { fromHarness, summaryNote } from "../../agent/prompt/notes.ts";
import { newId } from "../../lib/ids.ts";
import {
  type Block,
  callsOf,
  type Message,
  type Part,
  type Prefix,
  type ToolResult,
  textPart,
} from "../../protocol/conversation.ts";
import type { Entry, StoredEntry } from "../../store/entries.ts";
import type { RunIds } from "../../store/runs.ts";
import type { Store } from "../../store/store.ts";

/** What every provider accepts as a call's id or a tool's name. */
const PORTABLE_NAME = /^[\w-]{1,64}$/;

export class Transcript {
  prefix: Prefix = { system: "", tools: [] };
  /** The entries that the summary does not stand for. */
  entries: StoredEntry[] = [];
  messages: Message[] = [];
  summary: string | undefined;
  /** A hash of each dynamic section in force. */
  told: Record<string, string> = {};
  /** The provider's last count of the conversation, if it has made one under this prefix. */
  reportedTokens: number | null = null;
  /** That count, plus an estimate of what has been added since. */
  tokens = 0;

  #prefixKey = "";
  /** Held here alone, so it is never stored and is gone with the run. */
  #checkpoint: string | undefined;
  #callIds = new Set<string>();

  constructor(
    private readonly store: Store,
    private readonly ids: Pick<RunIds, "runId" | "transcriptId">,
  ) {}

  /** The branch as that run sees it, with nothing written. */
  static read(store: Store, transcriptId: string, runId: string): Transcript {
    const transcript = new Transcript(store, { runId, transcriptId });
    transcript.#load();
    return transcript;
  }

  /** Reads the branch. Its stored prefix stays in use for as long as `key` is the same. */
  open(key: string, compile: () => Prefix) {
    this.#prefixKey = key;
    if (this.store.entries.latest(this.ids.transcriptId, "prefix")?.key !== key) {
      this.#store({ kind: "prefix", key, ...compile() });
    }
    this.#load();
  }

  append(entry: Entry) {
    this.#add(this.#store(entry), true);
  }

  /** Returns the blocks as stored: an id that is missing, reused or unfit for some provider is replaced. */
  appendReply(blocks: Block[], contextTokens: number | null): Block[] {
    const portable = blocks.map((block): Block => {
      if (block.type !== "call") return { ...block, text: block.text.toWellFormed() };
      const callId =
        PORTABLE_NAME.test(block.callId) && !this.#callIds.has(block.callId) ? block.callId : newId("call");
      this.#callIds.add(callId);
      const tool = block.tool.replace(/[^\w-]/g, "_").slice(0, 64) || "unnamed";
      return { ...block, callId, tool, json: block.json.toWellFormed() };
    });
    this.append({ kind: "reply", blocks: portable, contextTokens });
    return portable;
  }

  compact(summary: string, keptFrom: number | null, checkpoint: string | undefined) {
    this.#store({ kind: "compaction", summary, keptFrom });
    this.#checkpoint = checkpoint;
    this.#load();
  }

  /** Sets the branch back to before this run's request. */
  withdrawRequest() {
    const request = this.entries.findLast(({ kind, runId }) => kind === "request" && runId === this.ids.runId);
    if (request) this.store.entries.leaveOut(this.ids.transcriptId, request.id);
    this.#load();
  }

  get hasCheckpoint(): boolean {
    return this.#checkpoint !== undefined;
  }

  /** Stops replaying all reasoning so far, for good, by stating the prefix anew. */
  dropReasoning() {
    this.#store({ kind: "prefix", key: this.#prefixKey, ...this.prefix });
    this.#load();
  }

  #store(entry: Entry): StoredEntry {
    return this.store.entries.append(this.ids.transcriptId, this.ids.runId, entry);
  }

  #load() {
    const prefix = this.store.entries.latest(this.ids.transcriptId, "prefix");
    const { compaction, entries } = sinceCompaction(this.store.entries.walkBack(this.ids.transcriptId));
    if (prefix) this.prefix = { system: prefix.system, tools: prefix.tools };
    this.summary = compaction?.summary;
    this.entries = [];
    this.messages = [];
    this.told = {};
    this.reportedTokens = null;
    this.#callIds.clear();

    const opening = [compaction && summaryNote(compaction.summary), this.#checkpoint].filter(
      (text) => text !== undefined,
    );
    if (opening.length > 0) this.#addToUserTurn(opening.map(textPart));
    this.tokens = prefixTokens(this.prefix) + tokensIn(opening.join(""));

    const rewrittenAt = Math.max(prefix?.id ?? 0, compaction?.id ?? 0);
    // What that run went on to produce came after its context checkpoint, which ended with it.
    const compactedRun = compaction?.runId === this.ids.runId ? undefined : compaction?.runId;
    for (const entry of entries) {
      if (entry.kind === "sections" && compaction && entry.id < compaction.id) continue;
      this.#add(entry, entry.id > rewrittenAt && entry.runId !== compactedRun);
    }
  }

  #add(entry: StoredEntry, underThisPrefix: boolean) {
    const shown =
      entry.kind === "reply" && !underThisPrefix ? { ...entry, blocks: withoutReasoning(entry.blocks) } : entry;
    this.entries.push(shown);
    this.tokens += entryTokens(shown);
    switch (shown.kind) {
      case "request":
      case "steering":
        return this.#addToUserTurn(shown.parts);
      case "note":
        return this.#addToUserTurn([textPart(fromHarness(shown.text))]);
      case "sections":
        this.told = shown.told;
        return this.#addToUserTurn([textPart(shown.text)]);
      case "result":
        return this.#addToUserTurn([], shown);
      case "reply":
        if (underThisPrefix && shown.contextTokens !== null) this.tokens = this.reportedTokens = shown.contextTokens;
        for (const { callId } of callsOf(shown.blocks)) this.#callIds.add(callId);
        this.messages.push({ role: "assistant", blocks: shown.blocks });
        return;
      case "compaction":
      case "prefix":
      case "settings":
        return;
    }
  }

  #addToUserTurn(parts: Part[], result?: ToolResult) {
    const last = this.messages.at(-1);
    const turn = last?.role === "user" ? last : { results: [], parts: [] };
    if (turn === last) this.messages.pop();
    const results = result ? inCallOrder([...turn.results, result], this.messages.at(-1)) : turn.results;
    this.messages.push({ role: "user", results, parts: [...turn.parts, ...parts] });
  }
}

function sinceCompaction(newestFirst: Iterable<StoredEntry>) {
  let compaction: StoredEntry<"compaction"> | undefined;
  const entries: StoredEntry[] = [];
  for (const entry of newestFirst) {
    if (entry.kind === "compaction") compaction ??= entry;
    else if (entry.kind !== "prefix" && entry.kind !== "settings") entries.push(entry);
    if (compaction && (compaction.keptFrom ?? compaction.id) === entry.id) break;
  }
  return { compaction, entries: entries.reverse() };
}

const withoutReasoning = (blocks: Block[]): Block[] =>
  blocks.filter((block) => block.type !== "reasoning").map(({ native, ...block }) => block);

/** Results are stored as they finish, and reads finish in any order. */
function inCallOrder(results: ToolResult[], asking: Message | undefined): ToolResult[] {
  const calls = asking?.role === "assistant" ? callsOf(asking.blocks) : [];
  const places = new Map(calls.map(({ callId }, place) => [callId, place]));
  return results.sort((a, b) => (places.get(a.callId) ?? 0) - (places.get(b.callId) ?? 0));
}
