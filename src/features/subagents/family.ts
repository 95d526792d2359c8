/** A run's children are found in the store, so that they are still its own after a new slice or a crash. */

import { XagentError } from "../../protocol/errors.ts";
import type { RunRecord } from "../../protocol/records.ts";
import type { SubagentLimits } from "../../protocol/run-config.ts";
import type { Store } from "../../store/store.ts";

const OF_THIS_RUN_OR_THOSE_IT_CONTINUES = `parent_run_id IN (
  WITH RECURSIVE chain (id) AS (
    SELECT ? UNION ALL SELECT resumed_from_run_id FROM runs JOIN chain USING (id) WHERE resumed_from_run_id IS NOT NULL
  ) SELECT id FROM chain)`;

/** The oldest first. */
export const childrenOf = (store: Store, runId: string): RunRecord[] =>
  store.runs.where([[OF_THIS_RUN_OR_THOSE_IT_CONTINUES, runId]], 1_000).reverse();

/** Those named, or else all. */
export function pickChildren(store: Store, runId: string, runIds: string[] | undefined): RunRecord[] {
  const children = childrenOf(store, runId);
  const stranger = runIds?.find((id) => !children.some((child) => child.runId === id));
  if (stranger === undefined) return children.filter((child) => runIds?.includes(child.runId) ?? true);
  const known = children.map((child) => child.runId).join(", ") || "none";
  throw new XagentError("not_found", `${stranger} is not a subagent of this run. Its subagents: ${known}.`);
}

export function limitFor({ maxByProfile, maxOther, maxUnprofiled }: SubagentLimits, profile: string | null): number {
  if (profile === null) return maxUnprofiled;
  return new Map(Object.entries(maxByProfile)).get(profile) ?? maxOther;
}

/** `taken` has the profile of each slot in use. */
export function whyNoSlot(
  limits: SubagentLimits,
  taken: (string | null)[],
  profile: string | null,
): string | undefined {
  if (taken.length >= limits.maxChildren) return `This run may start ${limits.maxChildren} subagents in all, and has.`;
  const limit = limitFor(limits, profile);
  if (taken.filter((name) => name === profile).length < limit) return undefined;
  return `This run may start ${limit} with ${profile === null ? "no profile" : `the profile ${profile}`}, and has.`;
}
