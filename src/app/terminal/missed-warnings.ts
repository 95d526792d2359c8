/** The warnings that a run gave before the person attached. They are events, which a stored conversation lacks. */

import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import { allRuns, eventsOf, slicesOf } from "../../ui/paging.ts";

/** More would push the run's answer off the screen. */
const MAX_SHOWN = 8;

/** It reads the session's latest run, since that is the one on the screen. */
export async function missedWarnings(client: Client, sessionId: string): Promise<RunEvent<"notice">[]> {
  const runs = await allRuns(client, sessionId);
  const latest = runs.find(({ kind, parentRunId }) => kind === "main" && !parentRunId);
  if (!latest) return [];
  const byText = new Map<string, RunEvent<"notice">>();
  for (const runId of slicesOf(runs, latest.runId)) {
    for await (const event of eventsOf(client, runId, { type: "notice" })) {
      // A wait for the provider is over by now, or the status line shows it.
      if (event.type === "notice" && event.level === "warning" && !event.retryAt) byText.set(event.text, event);
    }
  }
  const all = [...byText.values()].map((warning) => ({ ...warning, text: `Earlier: ${warning.text}` }));
  const next = all[MAX_SHOWN];
  if (!next) return all;
  return [...all.slice(0, MAX_SHOWN), { ...next, text: "There were more warnings. /trajectory has them all." }];
}
