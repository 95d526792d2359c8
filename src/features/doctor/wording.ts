/** How the files that were found are said, in the welcome and by `doctor`. */

import { counted } from "../../lib/text.ts";
import type { FoundFile, TrustItem } from "../../protocol/trust.ts";

/** "2 instruction files, 1 skill". Empty if nothing is loaded. */
export const describeLoaded = (files: FoundFile[]) =>
  [...Map.groupBy(files, ({ kind }) => kind)]
    .map(([kind, ofKind]) => ({ kind, count: ofKind.reduce((sum, { loaded }) => sum + loaded, 0) }))
    .flatMap(({ kind, count }) => (count > 0 ? counted(count, kind) : []))
    .join(", ");

/** "1 hook, 2 MCP servers". Empty if nothing waits for trust. */
export function describeWaiting(items: TrustItem[]): string {
  const undecided = items.filter(({ trust }) => trust === "undecided");
  return [...Map.groupBy(undecided, ({ kind }) => kind)]
    .map(([kind, { length }]) => counted(length, kind === "server" ? "MCP server" : kind))
    .join(", ");
}

export const countProblems = (files: FoundFile[]) => files.flatMap(({ problems }) => problems).length;
