/** Reads as much of a session as one screen needs, and starts its events. */

import type { Notice } from "../../protocol/events.ts";
import type { Client } from "../../runtime/client.ts";
import type { Wishes } from "../../ui/terminal/context.ts";
import { LiveSession } from "./session.ts";
import { readFacts } from "./status-line.ts";
import { PAGE_ENTRIES } from "./transcript/transcript.ts";

interface Wanted {
  sessionId: string;
  wishes: Wishes;
  /** A folder to go on in, other than the session's own. It moves there with its next run. */
  cwd: string | undefined;
}

export async function loadSession(client: Client, wanted: Wanted, onChange: (notices: Notice[]) => void) {
  const { sessionId, wishes, cwd } = wanted;
  const moved = cwd && { workingDirectory: cwd, workspaceRoot: (await client.call("workspace.status", { cwd })).root };
  const standing = await client.call("sessions.settings", { sessionId });
  const page = await client.call("sessions.watch", { sessionId, limit: PAGE_ENTRIES });
  const session = new LiveSession(client, { ...page, ...moved }, standing, wishes, onChange);
  const { conversation } = session;
  conversation.addEarlier(page);
  session.facts = await readFacts(client, session);

  if (page.liveRunId) {
    const { events } = await client.call("runs.events", { runId: page.liveRunId, limit: 1 });
    for (const started of events) if (started.type === "run.started") conversation.join(started);
  }
  const asked = page.entries.findLast((entry) => entry.kind !== "compaction" && !("outcome" in entry && entry.outcome));
  let runId = session.run?.kind === "request" ? page.liveRunId : asked?.runId;
  while (runId) {
    const run = await client.call("runs.find", { runId });
    runId = run.continuedAsRunId;
    if (runId) continue;
    conversation.checklist = run.checklist;
    if (conversation.run?.runId === run.runId) conversation.run.status = run.status;
    if (run.status !== "interrupted" && run.status !== "failed") break;
    conversation.stoppedRunId = run.runId;
    if (!page.liveRunId) conversation.addStop(run);
  }
  return session;
}
