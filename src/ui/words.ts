/** Token counts, costs and the end of a run, in words. */
import type { RunRecord } from "../protocol/records.ts";
import { promptTokens, type Usage } from "../protocol/usage.ts";

export function usageSummary(usage: Usage): string {
  const cost = usage.costUsd === null ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  return `${promptTokens(usage)} tokens in (${usage.cacheReadTokens} cached), ${usage.outputTokens} out, ${cost}`;
}

export const dollars = (usd: number | null) => (usd === null ? "unknown" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`);

export const whyRunEnded = ({ status, terminalCode, terminalReason }: RunRecord) =>
  `The run ${status === "failed" ? "failed" : "stopped"} (${terminalCode}). ${terminalReason ?? ""}`;
