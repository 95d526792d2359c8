import type { Client } from "../../../runtime/client.ts";
import { type RosterState, update, withEvent } from "../../../ui/roster.ts";

/** The roster of a run that was already at work when its session was opened. */
export async function readRoster(client: Client, sessionId: string, liveRunId: string): Promise<RosterState> {
  const { runs } = await client.call("runs.list", { sessionId });
  const parents = [liveRunId];
  for (const { runId, terminalCode, continuedAsRunId } of runs) {
    if (terminalCode === "slice_complete" && continuedAsRunId === parents.at(-1)) parents.push(runId);
  }
  const firstSlice = runs.findIndex(({ runId }) => runId === parents.at(-1));
  const children = runs.slice(0, firstSlice).filter(({ parentRunId }) => parentRunId !== null);

  let state: RosterState = { parents, members: [] };
  for (const { runId, status, checklist } of children.reverse()) {
    const { events: started } = await client.call("runs.events", { runId, limit: 1 });
    state = update(started.reduce(withEvent, state), runId, { status, checklist });
  }
  return state;
}
