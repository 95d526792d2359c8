/** The conversation as the model sees it, derived from the session's branch and extended one entry at a time. */

import { newId } from "../lib/ids.ts";
import {
  type Block,
  callsOf,
  type Entry,
  type Message,
  type Part,
  type Prefix,
  type StoredEntry,
  type ToolResult,
  textPart,
} from "../protocol/conversation.ts";
import { fromHarness, OLD_IMAGE, summaryNote } from "./prompt/notes.ts";
import { entryTokens, prefixTokens, tokensIn } from "./prompt/window.ts";

/** What every provider accepts as a call's id or a tool's name. */
const PORTABLE_NAME = /^[\w-]{1,64}$/;

/** One branch of a conversation, as one run writes to it. */
export interface EntryLog {
  readonly runId: string;
  readonly transcriptId: string;
  append(entry: Entry): StoredEntry;
  newestFirst(): Iterable<StoredEntry>;
  latestPrefix(): StoredEntry<"prefix"> | undefined;
  /** Ends the branch just before that entry. */
  cutBefore(entryId: number): void;
}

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

  /** Held here alone, so it is never stored and is gone with the run. */
  #checkpoint: string | undefined;
  #callIds = new Set<string>();

  constructor(private readonly log: EntryLog) {}

  /** Reads the branch. Its stored prefix stays in use for as long as `key` is the same. */
  open(key: string, compile: () => Prefix) {
    const stored = this.log.latestPrefix();
    if (stored?.key !== key) this.log.append({ kind: "prefix", key, imagesFrom: stored?.imagesFrom, ...compile() });
    this.load();
  }

  append(entry: Entry) {
    this.#add(this.log.append(entry), true);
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
    this.log.append({ kind: "compaction", summary, keptFrom });
    this.#checkpoint = checkpoint;
    this.load();
  }

  /** Sets the branch back to before this run's request. */
  withdrawRequest() {
    const request = this.entries.findLast(({ kind, runId }) => kind === "request" && runId === this.log.runId);
    if (request) this.log.cutBefore(request.id);
    this.load();
  }

  get hasCheckpoint(): boolean {
    return this.#checkpoint !== undefined;
  }

  /** Stores the prefix again. No reasoning so far is replayed after that, and what came before may be sent differently. */
  restatePrefix(change: { key?: string; imagesFrom?: number } = {}) {
    const { key = "", imagesFrom } = this.log.latestPrefix() ?? {};
    this.log.append({ kind: "prefix", key, imagesFrom, ...this.prefix, ...change });
    this.load();
  }

  /** Reads the branch, and writes nothing. */
  load(): this {
    const prefix = this.log.latestPrefix();
    const { compaction, entries } = sinceCompaction(this.log.newestFirst());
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
    const compactedRun = compaction?.runId === this.log.runId ? undefined : compaction?.runId;
    const lastRequest = entries.findLast(({ kind, id }) => kind === "request" && id < (prefix?.id ?? 0));
    for (const stored of entries) {
      // What the person attached to their request may be the very thing to build, and no tool can fetch it again.
      const entry = stored.id < (prefix?.imagesFrom ?? 0) && stored !== lastRequest ? withoutImages(stored) : stored;
      if (entry.kind === "sections" && compaction && entry.id < compaction.id) continue;
      this.#add(entry, entry.id > rewrittenAt && entry.runId !== compactedRun);
    }
    return this;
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

function withoutImages(entry: StoredEntry): StoredEntry {
  if (entry.kind === "result" && entry.images.length > 0)
    return { ...entry, text: `${entry.text}\n${OLD_IMAGE}`, images: [] };
  if (entry.kind !== "request" && entry.kind !== "steering") return entry;
  return { ...entry, parts: entry.parts.map((part) => (part.type === "image" ? textPart(OLD_IMAGE) : part)) };
}

const withoutReasoning = (blocks: Block[]): Block[] =>
  blocks.filter((block) => block.type !== "reasoning").map(({ native, ...block }) => block);

/** Results are stored as they finish, and reads finish in any order. */
function inCallOrder(results: ToolResult[], asking: Message | undefined): ToolResult[] {
  const calls = asking?.role === "assistant" ? callsOf(asking.blocks) : [];
  const places = new Map(calls.map(({ callId }, place) => [callId, place]));
  return results.sort((a, b) => (places.get(a.callId) ?? 0) - (places.get(b.callId) ?? 0));
}
