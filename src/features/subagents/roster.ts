/** The list of the latest run's subagents, under the status line. */

import type { RunEvent } from "../../protocol/events.ts";
import type { Status } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { countDone, subjectOf } from "../../ui/conversation-words.ts";
import { eventsOf } from "../../ui/paging.ts";
import { plainLine } from "../../ui/plain.ts";
import { isWorking, type Member, NO_ROSTER, type RosterState, update, withEvent } from "../../ui/roster.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";
import { cut, pad, statelessComponent } from "../../ui/terminal/lines.ts";
import { colorNamed, type Style, theme } from "../../ui/terminal/theme.ts";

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
  context.setRoster(
    statelessComponent((width) =>
      rosterRows(state.members, width, Math.floor(context.tui.terminal.rows / 4), context.session.workingDirectory),
    ),
  );
}

/** The roster of a run that was already at work when its session was opened. */
async function readRoster(client: Client, sessionId: string, liveRunId: string): Promise<RosterState> {
  const { runs } = await client.call("runs.list", { sessionId });
  const parents = [liveRunId];
  for (const { runId, terminalCode, continuedAsRunId } of runs) {
    if (terminalCode === "slice_complete" && continuedAsRunId === parents.at(-1)) parents.push(runId);
  }
  const firstSlice = runs.findIndex(({ runId }) => runId === parents.at(-1));
  const children = runs.slice(0, firstSlice).filter(({ parentRunId }) => parentRunId !== null);

  let state: RosterState = { parents, members: [] };
  for (const { runId, status, checklist, endedAt } of children.reverse()) {
    // Only one that is at work needs more than its start.
    const events = endedAt
      ? (await client.call("runs.events", { runId, limit: 1 })).events
      : await Array.fromAsync(eventsOf(client, runId));
    state = update(events.reduce(withEvent, state), runId, { status, checklist });
  }
  return state;
}

/** Each state has a shape of its own, for screens with no colour. */
const MARKS: Record<Status, [string, Style]> = {
  running: ["●", theme.blue],
  waiting_for_approval: ["?", theme.orange],
  waiting_for_answer: ["?", theme.orange],
  completed: ["✓", theme.green],
  interrupted: ["■", theme.yellow],
  failed: ["✗", theme.red],
};

const WIDE_COLUMNS = 80;

/** Its checklist's count, and what it is doing. */
function progressOf(member: Member, isShort: boolean, folder: string | undefined): string {
  const { checklist, status, lastCall } = member;
  const [done, all] = [countDone(checklist), checklist.length];
  const task = checklist.find((item) => item.status === "in_progress")?.text;
  // A call that only updates the checklist says less than the checklist does.
  const call = lastCall && lastCall.kind !== "status" && `${lastCall.verb} ${subjectOf(lastCall, folder)}`;
  const doing = status === "running" ? call || task || "Thinking" : isWorking(member) && "Waiting for you";
  return [all > 0 && (isShort ? `${done}/${all}` : `${done} of ${all} tasks`), doing].filter(Boolean).join(" · ");
}

/** With more members than `height`, those at work are shown first and the rest are counted. */
export function rosterRows(members: Member[], width: number, height: number, folder?: string): string[] {
  const room = members.length > height ? Math.max(1, height - 1) : height;
  const kept = members.toSorted((a, b) => Number(isWorking(b)) - Number(isWorking(a))).slice(0, room);
  const cells = members
    .filter((member) => kept.includes(member))
    .map((member) => ({
      member,
      name: plainLine(member.profile ?? "subagent", Math.floor(width / 4)),
      title: plainLine(member.title, width),
      progress: plainLine(progressOf(member, width < WIDE_COLUMNS, folder), width),
    }));
  const widest = (column: "name" | "title" | "progress") =>
    Math.max(...cells.map((row) => Bun.stringWidth(row[column])));
  // The title gives up at most half of the room, so that it holds still while the calls change.
  const shared = width - widest("name") - "  ● ".length - 4;
  const titleWidth = Math.min(widest("title"), members.some(isWorking) ? shared >> 1 : shared - widest("progress"));

  const rows = cells.map(({ member, name, title, progress }) => {
    const [mark, markColor] = MARKS[member.status];
    const color = colorNamed(member.color) ?? theme.muted;
    const rest = progress ? `${pad(cut(title, titleWidth), titleWidth)}  ${theme.muted(progress)}` : title;
    return cut(`  ${markColor(mark)} ${color(pad(name, widest("name")))}  ${rest}`, width);
  });
  const hidden = members.length - kept.length;
  return hidden > 0 ? [...rows, cut(theme.muted(`    and ${hidden} more in /subagents`), width)] : rows;
}
