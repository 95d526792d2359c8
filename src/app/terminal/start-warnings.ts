/** The warnings that a run gave before its model began. A session's pages have only entries, and so lack them. */

import type { RunEvent } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";

const MAX_EVENTS = 100;

export async function startWarnings(client: Client, runId: string): Promise<RunEvent<"notice">[]> {
  const { events } = await client.call("runs.events", { runId, limit: MAX_EVENTS });
  const warnings: RunEvent<"notice">[] = [];
  for (const event of events) {
    if (event.type === "run.started" && event.slice > 1 && event.resumedFromRunId)
      return startWarnings(client, event.resumedFromRunId);
    if (event.type.startsWith("message.") || event.type.startsWith("tool.")) break;
    // A wait for the provider is over by now, or the status line shows it.
    if (event.type === "notice" && event.level === "warning" && !event.retryAt)
      warnings.push({ ...event, text: `At the run's start: ${event.text}` });
  }
  return warnings;
}
