import type { Usage } from "../protocol/usage.ts";

/** US dollars per million tokens. A model with any rate unconfirmed has no price at all: a partial sum would mislead. */
export interface Price {
  input: number;
  output: number;
  cacheRead: number;
  cacheWrite: number;
  /** A request with a longer prompt than `above` is billed, whole, at these multiples. */
  longPrompt?: { above: number; input: number; output: number };
}

/** Both makers bill a write to their default cache at a quarter more than plain input. */
export const listPrice = (input: number, output: number, cacheRead: number): Price => ({
  input,
  output,
  cacheRead,
  cacheWrite: input * 1.25,
});

export function costOf(price: Price, tokens: Omit<Usage, "costUsd">): number {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = tokens;
  const prompt = inputTokens + cacheReadTokens + cacheWriteTokens;
  const times = price.longPrompt && prompt > price.longPrompt.above ? price.longPrompt : { input: 1, output: 1 };
  const input = inputTokens * price.input + cacheReadTokens * price.cacheRead + cacheWriteTokens * price.cacheWrite;
  return (input * times.input + outputTokens * price.output * times.output) / 1_000_000;
}
