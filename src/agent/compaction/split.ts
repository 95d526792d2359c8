import type { Entry } from "../../store/entries.ts";
import { entryTokens, type WindowShares } from "./window.ts";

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
