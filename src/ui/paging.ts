/** Reads every page of a list that a method returns one page at a time. */

import type { RunEvent } from "../protocol/events.ts";
import type { RunRecord } from "../protocol/records.ts";
import type { Client } from "../runtime/client.ts";

/** A session with every page of its current branch. */
export async function readWholeBranch(client: Client, sessionId: string) {
  const { earlier, ...session } = await client.call("sessions.get", { sessionId });
  for (let before = earlier; before !== null; ) {
    const page = await client.call("sessions.get", { sessionId, before });
    session.entries = [...page.entries, ...session.entries];
    before = page.earlier;
  }
  return session;
}

const PAGE = 1_000;

/** Every run of a session, children too, or else every run about it. The newest first. */
export async function allRuns(client: Client, sessionId: string, relation: "sessionId" | "about" = "sessionId") {
  const all: RunRecord[] = [];
  while (true) {
    const { runs } = await client.call("runs.list", { [relation]: sessionId, before: all.at(-1)?.runId, limit: PAGE });
    all.push(...runs);
    if (runs.length < PAGE) return all;
  }
}

/** The newest top-level run first, each followed by its children in the order that they began. */
export function byFamily(newestFirst: RunRecord[]): RunRecord[] {
  const children = Map.groupBy(newestFirst.toReversed(), ({ parentRunId }) => parentRunId);
  const family = (run: RunRecord): RunRecord[] => [run, ...(children.get(run.runId) ?? []).flatMap(family)];
  return newestFirst.filter(({ parentRunId }) => parentRunId === null).flatMap(family);
}

/** The ids of a run's earlier slices and then its own, the oldest first. */
export function slicesOf(newestFirst: RunRecord[], runId: string): string[] {
  const ids = [runId];
  for (const run of newestFirst)
    if (run.terminalCode === "slice_complete" && run.continuedAsRunId === ids[0]) ids.unshift(run.runId);
  return ids;
}

/** A run's stored events. With `after`, only those with a greater `seq`. */
export async function* eventsOf(
  client: Client,
  runId: string,
  { after, type }: { after?: number | undefined; type?: RunEvent["type"] } = {},
): AsyncGenerator<RunEvent> {
  while (true) {
    const { events } = await client.call("runs.events", { runId, after, type, limit: PAGE });
    yield* events;
    if (events.length < PAGE) return;
    after = events.at(-1)?.seq;
  }
}

/** Streamed pieces come again whole, and a heartbeat tells nothing new. */
export const isMilestone = ({ type }: RunEvent) =>
  type !== "message.delta" && type !== "tool.output" && type !== "heartbeat";
