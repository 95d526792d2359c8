/** How runs and calls are put in words, wherever they are shown. */
import { promptTokens, type Usage } from "../protocol/usage.ts";

const TELLING_ARGUMENTS = [
  "server",
  "tool",
  "resource",
  "command",
  "pattern",
  "path",
  "url",
  "query",
  "name",
  "title",
  "reason",
  "action",
  "id",
];

export function callSummary(tool: string, args: unknown): string {
  const given = new Map(typeof args === "object" && args !== null ? Object.entries(args) : []);
  return [tool, ...TELLING_ARGUMENTS.map((key) => given.get(key)).filter((value) => typeof value === "string")].join(
    " ",
  );
}

export function usageSummary(usage: Usage): string {
  const cost = usage.costUsd === null ? "cost unknown" : `$${usage.costUsd.toFixed(4)}`;
  return `${promptTokens(usage)} tokens in (${usage.cacheReadTokens} cached), ${usage.outputTokens} out, ${cost}`;
}

export const dollars = (usd: number | null) => (usd === null ? "unknown" : `$${usd.toFixed(usd < 1 ? 4 : 2)}`);
