/** Token counts and costs in words. */
import { promptTokens, type Usage } from "../protocol/usage.ts";

export function usageSummary(usage: Usage): string {
  const cost = usage.costUsd === null ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  return `${promptTokens(usage)} tokens in (${usage.cacheReadTokens} cached), ${usage.outputTokens} out, ${cost}`;
}

export const dollars = (usd: number | null) => (usd === null ? "unknown" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`);
