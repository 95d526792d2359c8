/** The warnings that a run gave before the person attached. A session's pages have only entries, and so lack them. */

import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import { allRuns, eventsOf } from "../../ui/paging.ts";

/** More would push the run's answer off the screen. */
const MAX_SHOWN = 8;

/** Those of the session's latest run, since that is the one on the screen. */
export async function missedWarnings(client: Client, sessionId: string): Promise<RunEvent<"notice">[]> {
  const latest = (await allRuns(client, sessionId)).find(({ kind, parentRunId }) => kind === "main" && !parentRunId);
  if (!latest) return [];
  const byText = new Map((await warningsOf(client, latest.runId)).map((warning) => [warning.text, warning]));
  const all = [...byText.values()].map((warning) => ({ ...warning, text: `Earlier: ${warning.text}` }));
  const [next] = all.slice(MAX_SHOWN);
  if (!next) return all;
  return [...all.slice(0, MAX_SHOWN), { ...next, text: "There were more warnings. /trajectory has them all." }];
}

/** Those of its earlier slices too. */
async function warningsOf(client: Client, runId: string): Promise<RunEvent<"notice">[]> {
  const [start] = (await client.call("runs.events", { runId, type: "run.started", limit: 1 })).events;
  const before = start?.type === "run.started" && start.slice > 1 ? start.resumedFromRunId : null;
  const warnings = before ? await warningsOf(client, before) : [];
  for await (const event of eventsOf(client, runId, { type: "notice" })) {
    // A wait for the provider is over by now, or the status line shows it.
    if (event.type === "notice" && event.level === "warning" && !event.retryAt) warnings.push(event);
  }
  return warnings;
}
