import type { RunEvent } from "../../../protocol/events.ts";
import { NO_ROSTER, withEvent } from "../../../ui/roster.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { drawn } from "../../../ui/terminal/lines.ts";
import { readRoster } from "./read.ts";
import { rosterRows } from "./rows.ts";

export function mountRoster(context: TerminalContext) {
  let state = NO_ROSTER;

  async function joinLiveRun(liveRunId: string) {
    const { client, session } = context;
    const arriving: RunEvent[] = [];
    const stopListening = context.onEvent((event) => arriving.push(event));
    const stored = await readRoster(client, session.sessionId, liveRunId).finally(stopListening);
    if (session === context.session) state = arriving.reduce(withEvent, stored);
  }

  context.onSession(() => {
    state = NO_ROSTER;
    const { liveRunId } = context.session;
    if (liveRunId) context.attempt(() => joinLiveRun(liveRunId));
  });
  context.onEvent((event) => {
    state = withEvent(state, event);
  });
  context.setRoster(drawn((width) => rosterRows(state.members, width, Math.floor(context.tui.terminal.rows / 4))));
}
