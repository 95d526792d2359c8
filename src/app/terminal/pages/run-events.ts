import type { RunEvent } from "../../../protocol/events.ts";
import type { Client } from "../../../runtime/client.ts";
import { callSummary } from "../../../ui/conversation-words.ts";
import { isMilestone, readNewEvents } from "../../../ui/paging.ts";
import type { Page, Row } from "../../../ui/terminal/page.ts";
import { fieldsOf, MARKS, STATUS_MARKS, titled, tokens } from "../../../ui/terminal/page-words.ts";

/** It starts on the first event that has the `sought` text. */
export function eventsPage(client: Client, runId: string, sought = ""): Page {
  const events: RunEvent[] = [];
  return {
    title: runId,
    isStaleAfter: (event) => event.runId === runId && isMilestone(event),
    async load() {
      await readNewEvents(client, runId, events);
      const startedAt = Date.parse(events[0]?.at ?? "");
      const rows = events.filter(isMilestone).map((event) => eventRow(event, startedAt));
      const hasIt = ({ label, keywords }: Row) => `${label} ${keywords}`.toLowerCase().includes(sought.toLowerCase());
      // A run's start names every tool, so it would match too much.
      return { rows, start: sought && rows.slice(1).find(hasIt)?.id };
    },
  };
}

function eventRow(event: RunEvent, startedAt: number): Row {
  const { type, runId, sessionId, parentRunId, seq, at, ...fields } = event;
  const { text, ...rest } = { text: undefined, ...fields };
  return {
    id: String(seq),
    label: type,
    ...gist(event),
    note: `${((Date.parse(at) - startedAt) / 1000).toFixed(1)} s`,
    keywords: [
      text,
      ...Object.values(rest).map((value) => (typeof value === "string" ? value : JSON.stringify(value))),
    ].join(" "),
    detail: () => [...fieldsOf(rest), ...titled("text", text)],
  };
}

function gist(event: RunEvent): Pick<Row, "about" | "mark"> {
  switch (event.type) {
    case "run.started":
      return { about: event.request };
    case "run.status":
      return { about: event.status };
    case "run.settled":
      return { about: `${event.terminalCode} ${event.terminalReason ?? ""}`, mark: STATUS_MARKS[event.status] };
    case "message.completed":
      return { about: event.kind === "text" ? event.text : `${event.kind}: ${event.text}` };
    case "tool.started":
      return { about: callSummary(event) };
    case "tool.completed":
      return { about: `${event.tool}: ${event.text}`, mark: event.isError ? MARKS.bad : undefined };
    case "tool.refused":
      return { about: `${event.tool}: ${event.code}`, mark: MARKS.bad };
    case "decision.requested":
      return { about: event.decision.kind === "approval" ? event.decision.action.summary : "questions" };
    case "decision.resolved":
      return { about: event.outcome };
    case "usage.updated":
      return { about: tokens(event.usage) };
    case "notice":
      return { about: event.text, mark: event.level === "warning" ? MARKS.warning : undefined };
    case "compaction":
      return { about: event.trigger };
    case "checkpoint":
    case "fast_mode.disabled":
      return { about: event.reason, mark: MARKS.warning };
    default:
      return {};
  }
}
