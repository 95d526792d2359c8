import { cutMiddle } from "../../lib/text.ts";
import { textOf } from "../../protocol/conversation.ts";
import { ProviderError } from "../../providers/model.ts";
import { requestWithRetries } from "../../runtime/run/retry.ts";
import type { Run } from "../../runtime/run/run.ts";
import { SUMMARY_PREFIX, summaryRequest } from "../prompt/summary-request.ts";
import { charsFor, prefixTokens, tokensIn } from "./window.ts";

const MIN_PIECE_TOKENS = 300;

/** Summarises a record of any length, in as many pieces as it takes. Each summary is handed on to the next piece. */
export async function summarise(run: Run, earlier: string | undefined, record: string[], focus?: string) {
  const { compactAt, summaryTokens, maxOutput } = run.window;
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
      const reply = await requestWithRetries(run, () => ({
        prefix: SUMMARY_PREFIX,
        messages,
        maxOutput,
        cacheKey: null,
      }));
      run.charge(reply.usage, null);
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
