/** Replacing the older part of a conversation with a summary. The store keeps everything. */

import { cutMiddle } from "../lib/text.ts";
import { type Entry, textOf } from "../protocol/conversation.ts";
import type { EventBody } from "../protocol/events.ts";
import { ProviderError } from "../providers/model.ts";
import type { Agent } from "./agent.ts";
import { contextCheckpoint } from "./prompt/notes.ts";
import { compileSections } from "./prompt/sections.ts";
import { recordOf, SUMMARY_PREFIX, summaryRequest } from "./prompt/summary-request.ts";
import { charsFor, entryTokens, prefixTokens, shareWindow, tokensIn, type WindowShares } from "./prompt/window.ts";
import { requestWithRetries } from "./retry.ts";

const STEPS_BETWEEN_TRIES = 3;
/** In a row, with only repeated calls between them. */
const MAX_IDLE_COMPACTIONS = 3;
const MAX_IMAGES = 10;
/** Of base64. Anthropic refuses a request of over 32 MB. */
const MAX_IMAGE_CHARS = 12_000_000;
const KEPT_IMAGES = 2;

type Trigger = EventBody<"compaction">["trigger"];

/** False when there is nothing to summarise. If summarising fails, it throws and the history is untouched. */
export async function compact(agent: Agent, trigger: Trigger, focus?: string): Promise<boolean> {
  const { transcript, window } = agent;
  const { entries } = transcript;
  const recordBefore = (cut: number) => entries.slice(0, cut).flatMap(recordOf);
  let cut = firstKept(entries, window);
  // If the last turn is all that is left and it still does not fit, it has to go too.
  if (trigger === "overflow" && recordBefore(cut).length === 0)
    cut = firstKept(entries, { keptTokens: 0, unseenTokens: 0 });
  const record = recordBefore(cut);
  if (record.length === 0) return false;

  const startedAt = performance.now();
  const tokensBefore = transcript.reportedTokens;
  const { summary, outputTokens, requests } = await summarise(agent, transcript.summary, record, focus);
  const checkpoint = trigger === "manual" ? undefined : checkpointOf(agent);
  agent.log.transaction(() => {
    transcript.compact(summary, entries[cut]?.id ?? null, checkpoint);
    agent.emit({
      type: "compaction",
      trigger,
      tokensBefore,
      // Only the provider can measure this, and it next does so in `usage.updated`.
      tokensAfter: null,
      summaryTokens: outputTokens,
      entriesSummarised: cut,
      entriesKept: entries.length - cut,
      requests,
      durationMs: Math.round(performance.now() - startedAt),
    });
  });
  agent.signal.throwIfAborted();
  agent.budget.compactions++;
  agent.sectionsAreStale = true;
  if (agent.workLog.noteCompaction() >= MAX_IDLE_COMPACTIONS) {
    const reason = `The model only repeats earlier calls between compactions: what it needs does not fit its window of ${window.contextWindow} tokens. Use a larger window, or split the task.`;
    agent.stop({ code: "unfinished", reason });
  }
  return true;
}

function checkpointOf(agent: Agent): string {
  const chars = agent.window.checkpointChars;
  const standing = compileSections(
    agent.sections().filter(({ inCheckpoint }) => inCheckpoint),
    {},
  ).text;
  return [contextCheckpoint(agent.asked(), agent.hooks.recap(chars / 2), chars), standing].join("\n").trim();
}

/** The step before each request. A failure here is not the end: the request may still fit. */
export async function compactIfNearlyFull(agent: Agent) {
  if (agent.transcript.tokens < agent.window.compactAt || agent.budget.steps < agent.compactAgainAt) return;
  if (agent.budget.noteCompactionNeeded()) return;
  try {
    await compact(agent, "threshold");
  } catch (error) {
    if (!(error instanceof ProviderError)) throw error;
    if (error.code === "fast_mode_rejected") throw error;
    agent.compactAgainAt = agent.budget.steps + STEPS_BETWEEN_TRIES;
    agent.notice(
      "warning",
      "compaction_failed",
      `The history could not be summarised, and is unchanged. ${error.message}`,
    );
  }
}

/** Every request uploads every image again. Old ones go in batches, since each change of the history misses the cache. */
export function dropOldImages({ transcript, log }: Agent) {
  const { entries } = transcript;
  const request = entries.findLast(({ kind }) => kind === "request");
  const images = entries.flatMap((entry) =>
    entry === request ? [] : imagesIn(entry).map(({ data }) => ({ id: entry.id, data })),
  );
  const chars = images.reduce((sum, { data }) => sum + data.length, 0);
  if (images.length <= MAX_IMAGES && chars <= MAX_IMAGE_CHARS) return;
  // Never one that the model has not seen yet.
  const lastReply = entries.findLast(({ kind }) => kind === "reply")?.id ?? 0;
  const imagesFrom = Math.min(lastReply, images.at(-KEPT_IMAGES)?.id ?? 0);
  const dropped = images.filter(({ id }) => id < imagesFrom);
  if (dropped.length >= KEPT_IMAGES) log.transaction(() => transcript.restatePrefix({ imagesFrom }));
}

const imagesIn = (entry: Entry) =>
  entry.kind === "result" ? entry.images : "parts" in entry ? entry.parts.filter((part) => part.type === "image") : [];

/** The provider has said that the request does not fit. Throws if that cannot be helped. */
export async function compactAfterOverflow(agent: Agent, overflow: ProviderError) {
  const named = overflow.details.contextWindow;
  if (named && named < agent.window.contextWindow) agent.window = shareWindow(named, agent.model.maxOutput);
  try {
    if (await compact(agent, "overflow")) return;
  } catch (error) {
    // A key that was refused, or a service that is down, is then the cause to name.
    if (!(error instanceof ProviderError) || error.code !== "provider_rejected") throw error;
    throw new ProviderError(overflow.code, `${overflow.message} Summarising the history failed too: ${error.message}`);
  }
  throw overflow;
}

const MIN_PIECE_TOKENS = 300;

/** Summarises a record of any length, in as many pieces as it takes. Each summary is handed on to the next piece. */
async function summarise(agent: Agent, earlier: string | undefined, record: string[], focus?: string) {
  const { compactAt, summaryTokens } = agent.window;
  const fixed = prefixTokens(SUMMARY_PREFIX) + tokensIn(focus ?? "") + 200;
  const summaryChars = 2 * charsFor(summaryTokens);
  let pieceTokens = Math.max(MIN_PIECE_TOKENS, compactAt - fixed - 2 * summaryTokens);
  let summary = earlier && cutMiddle(earlier, summaryChars);
  let outputTokens: number | null = null;
  let requests = 0;

  for (let done = 0; done < record.length; ) {
    const piece = takePiece(record, done, pieceTokens);
    const maxWords = Math.floor(summaryTokens * 0.6);
    try {
      requests++;
      const messages = [summaryRequest({ earlier: summary, record: piece, focus, maxWords })];
      const reply = await requestWithRetries(agent, () => ({
        prefix: SUMMARY_PREFIX,
        messages,
        maxOutput: agent.window.maxOutput,
        cacheKey: null,
      }));
      agent.charge(reply.usage, null);
      const text = textOf(reply.blocks).trim();
      if (!text) throw new ProviderError("provider_rejected", "The model gave an empty summary.");
      // One that was cut short is good only if it had already run to its full length.
      if (reply.stop !== "end" && tokensIn(text) < summaryTokens) {
        throw new ProviderError("provider_rejected", "The model ran out of output before its summary was done.");
      }
      summary = cutMiddle(text, summaryChars);
      outputTokens = reply.usage?.outputTokens ?? null;
      done += piece.length;
    } catch (error) {
      if (!(error instanceof ProviderError) || error.code !== "context_overflow") throw error;
      pieceTokens = Math.floor(Math.min(pieceTokens, tokensIn(piece.join(""))) / 2);
      if (pieceTokens < MIN_PIECE_TOKENS) throw error;
    }
  }
  return { summary: summary ?? "", outputTokens, requests };
}

function takePiece(record: string[], from: number, maxTokens: number): string[] {
  const piece: string[] = [];
  let tokens = 0;
  for (const item of record.slice(from)) {
    // A character takes up to three bytes, so this is as long as an item can be and surely fit.
    const fitted = tokensIn(item) <= maxTokens ? item : cutMiddle(item, maxTokens);
    tokens += tokensIn(fitted) + 1;
    if (tokens > maxTokens && piece.length > 0) break;
    piece.push(fitted);
  }
  return piece;
}

const opensTurn = ({ kind }: Entry) => kind === "reply" || kind === "request" || kind === "steering";

/** Where the part of the history that is kept whole begins. It is never between a call and its result. */
export function firstKept(entries: Entry[], shares: Pick<WindowShares, "keptTokens" | "unseenTokens">): number {
  const sizes = sizesToEnd(entries);
  const fits = (from: number, tokens: number) => (sizes[from] ?? 0) <= tokens;
  const lastOf = (kind: Entry["kind"]) => entries.findLastIndex((entry) => entry.kind === kind);

  // A third at most, or compacting a short history would free nothing.
  const recentTokens = Math.min(shares.keptTokens, (sizes[0] ?? 0) / 3);
  const recent = entries.findIndex((entry, index) => opensTurn(entry) && fits(index, recentTokens));
  const lastReply = lastOf("reply");
  const unseenResults = lastOf("result") > lastReply && fits(lastReply, shares.unseenTokens) ? lastReply : -1;
  const unansweredRequest = lastOf("request") > lastReply ? lastOf("request") : -1;
  return Math.min(entries.length, ...[recent, unseenResults, unansweredRequest].filter((index) => index >= 0));
}

/** For each entry, the tokens from it to the end. Sections do not count, since they are dropped and sent anew. */
function sizesToEnd(entries: Entry[]): number[] {
  let tokens = 0;
  return entries
    .toReversed()
    .map((entry) => {
      if (entry.kind !== "sections") tokens += entryTokens(entry);
      return tokens;
    })
    .reverse();
}
