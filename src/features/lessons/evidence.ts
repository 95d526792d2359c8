/** Which runs are worth reflecting on, and what a reflection is shown of one. */

import type { Store } from "../../store/store.ts";
import { passagesOf } from "../history/passages.ts";

const MIN_CALLS = 5;

/** The run and the slices that it continues, the first first. */
function slicesOf(store: Store, runId: string): string[] {
  const slices: string[] = [];
  for (let id: string | null = runId; id !== null; id = store.runs.get(id).resumedFromRunId) slices.unshift(id);
  return slices;
}

export function whyNotReflect(store: Store, runId: string): string | undefined {
  const { kind, status, parentRunId } = store.runs.get(runId);
  if (kind !== "main" || parentRunId) return "is not a top-level run";
  if (status !== "completed") return "has not completed";
  const calls = slicesOf(store, runId).flatMap((id) => store.events.latest(id, "tool.started", MIN_CALLS));
  return calls.length < MIN_CALLS ? `made fewer than ${MIN_CALLS} calls` : undefined;
}

/** What the run recalled of other runs is not its own evidence. */
export const evidenceOf = (store: Store, runId: string) =>
  slicesOf(store, runId)
    .flatMap((id) => passagesOf(store, id, "history"))
    .join("\n\n");
