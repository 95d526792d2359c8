/** A run's subagents, and how many it may start. */

import { XagentError } from "../../protocol/errors.ts";
import type { RunRecord } from "../../protocol/records.ts";
import type { SubagentLimits } from "../../protocol/run-config.ts";
import type { Store } from "../../store/store.ts";

const OF_THIS_RUN_OR_THOSE_IT_CONTINUES = `parent_run_id IN (
  WITH RECURSIVE chain (id) AS (
    SELECT ? UNION ALL SELECT resumed_from_run_id FROM runs JOIN chain USING (id) WHERE resumed_from_run_id IS NOT NULL
  ) SELECT id FROM chain)`;

/** An attempt has a parent too, but it takes no subagent's slot, and its report is about a copy that has gone. */
const IS_NO_ATTEMPT = "pins ->> '$.subagent.depth' IS NOT 0";

/** The oldest first. They come from the store, so a run still has them after a new slice or a crash. */
export const childrenOf = (store: Store, runId: string): RunRecord[] =>
  store.runs.where([[`${OF_THIS_RUN_OR_THOSE_IT_CONTINUES} AND ${IS_NO_ATTEMPT}`, runId]], 1_000).reverse();

/** The children in `runIds`, or else all. */
export function pickChildren(store: Store, runId: string, runIds: string[] | undefined): RunRecord[] {
  const children = childrenOf(store, runId);
  const unknown = runIds?.find((id) => !children.some((child) => child.runId === id));
  if (unknown === undefined) return children.filter((child) => runIds?.includes(child.runId) ?? true);
  const known = children.map((child) => child.runId).join(", ") || "none";
  throw new XagentError("not_found", `${unknown} is not a subagent of this run. Its subagents: ${known}.`);
}

export function resolveSubagentLimits(given: Partial<SubagentLimits> = {}): SubagentLimits {
  const clamp = (count: number, most = 50) => Math.max(0, Math.min(most, Math.floor(count)));
  const byProfile = Object.entries({ worker: 2, explorer: 3, ...given.maxByProfile });
  return {
    maxChildren: clamp(given.maxChildren ?? 4),
    maxByProfile: Object.fromEntries(byProfile.map(([name, count]) => [name, clamp(count)])),
    maxOther: clamp(given.maxOther ?? 1),
    maxUnprofiled: clamp(given.maxUnprofiled ?? 1),
    maxDepth: clamp(given.maxDepth ?? 1, 3),
  };
}

export function limitFor({ maxByProfile, maxOther, maxUnprofiled }: SubagentLimits, profile: string | null): number {
  if (profile === null) return maxUnprofiled;
  return new Map(Object.entries(maxByProfile)).get(profile) ?? maxOther;
}
