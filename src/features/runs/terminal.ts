/** /continue, and /trajectory: the pages of a session's runs and of one run's events. */

import type { RunEvent } from "../../protocol/events.ts";
import { RefusalCode, type RunRecord } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { describeCheck } from "../../ui/check-state.ts";
import { callSummary } from "../../ui/conversation-words.ts";
import { allRuns, byFamily, eventsOf, isMilestone } from "../../ui/paging.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords, resultWithoutIds, withoutIds } from "../../ui/terminal/messages.ts";
import { openAction, type Page, type Row } from "../../ui/terminal/page.ts";
import {
  ago,
  facts,
  fieldsOf,
  MARKS,
  markdown,
  nestedName,
  runName,
  STATUS_MARKS,
  titled,
  tokens,
  tokensAndCost,
} from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => {
  context.addCommand("continue", ({ session }) => session.continue());
  context.addTab("trajectory", trajectoryPage, ({ client }, runId) => eventsPage(client, runId));
};

const trajectoryPage = (context: TerminalContext): Page => ({
  title: "Trajectory",
  filter: "own",
  isStaleAfter: isMilestone,
  async load(filter) {
    const { client } = context;
    const { sessionId } = context.session;
    const [runs, refusals] = await Promise.all([allRuns(client, sessionId), refusalCodes(client, sessionId)]);
    const rows = byFamily(runs).map((run) => runRow(context, run, runs, refusals.get(run.runId) ?? [], filter));
    const empty = "This session has no runs yet. /trajectory <run-id> opens any other.";
    if (!filter) return { rows, empty };

    const found = await client.call("runs.search", { sessionId, text: filter.slice(0, 1_000) });
    const withText = new Set(found.runs.map(({ runId }) => runId));
    const fits = (row: Row) => `${row.label} ${row.note} ${row.keywords}`.toLowerCase().includes(filter.toLowerCase());
    return { rows: rows.filter((row) => withText.has(row.id) || fits(row)) };
  },
});

/** By run. */
async function refusalCodes(client: Client, sessionId: string) {
  const codes = new Map<string, RefusalCode[]>();
  for (const refusalCode of RefusalCode.options) {
    const { runs } = await client.call("runs.search", { sessionId, refusalCode });
    for (const { runId } of runs) codes.getOrInsert(runId, []).push(refusalCode);
  }
  return codes;
}

const nameOf = (runs: RunRecord[], wanted: string | null) =>
  runs.filter(({ runId }) => runId === wanted).map(runName)[0];

const runRow = (
  { client, copy }: TerminalContext,
  run: RunRecord,
  all: RunRecord[],
  refusals: RefusalCode[],
  sought: string,
): Row => ({
  id: run.runId,
  mark: STATUS_MARKS[run.status],
  label: nestedName(run),
  note: `${refusals.length > 0 ? "refused · " : ""}${run.terminalCode ?? run.status}`,
  keywords: [run.runId, run.status, run.model, ...refusals].join(" "),
  actions: [
    openAction("events", () => eventsPage(client, run.runId, sought)),
    { key: "ctrl+y", label: "copy id", run: () => copy(run.runId), done: "Copied, for /diff, /undo or /review --run." },
  ],
  detail: () => [
    ...facts({
      Status: run.terminalCode ? `${run.status} (${run.terminalCode})` : run.status,
      Reason: inTerminalWords(run.terminalReason ?? ""),
      Refused: refusals.join(", "),
      Started: ago(run.startedAt),
      Model: run.model,
      Usage: tokensAndCost(run.usage),
      Parent: nameOf(all, run.parentRunId),
      Next: nameOf(all, run.continuedAsRunId),
    }),
    ...titled("Check", run.check ? describeCheck(run.check).text : ""),
    ...titled("Request", run.goal),
    ...titled("Reply", markdown(run.text)),
  ],
});

/** It starts on the first event that has the `sought` text. */
function eventsPage(client: Client, runId: string, sought = ""): Page {
  const events: RunEvent[] = [];
  return {
    title: "Events",
    isStaleAfter: (event) => event.runId === runId && isMilestone(event),
    async load() {
      for await (const event of eventsOf(client, runId, { after: events.at(-1)?.seq })) events.push(event);
      const startedAt = Date.parse(events[0]?.at ?? "");
      const rows = events.filter(isMilestone).map((event) => eventRow(reworded(event), startedAt));
      const hasIt = ({ label, keywords }: Row) => `${label} ${keywords}`.toLowerCase().includes(sought.toLowerCase());
      // A run's start names every tool, so it would match too much.
      return { rows, start: sought && rows.slice(1).find(hasIt)?.id };
    },
  };
}

/** xagent's own sentences name ids and subcommands, for a model or a shell. */
function reworded(event: RunEvent): RunEvent {
  switch (event.type) {
    case "tool.completed":
      return { ...event, text: resultWithoutIds(event) };
    case "tool.refused":
      return { ...event, reason: inTerminalWords(event.reason, event.code) };
    case "notice":
      return { ...event, text: inTerminalWords(event.text, event.code) };
    case "run.settled":
      return { ...event, terminalReason: event.terminalReason && inTerminalWords(event.terminalReason) };
    default:
      return event;
  }
}

function eventRow(event: RunEvent, startedAt: number): Row {
  const { type, runId, sessionId, parentRunId, seq, at, ...fields } = event;
  const { text, ...rest } = { text: undefined, ...fields };
  const values = Object.values(rest).map((value) => (typeof value === "string" ? value : JSON.stringify(value)));
  return {
    id: String(seq),
    label: type,
    ...gist(event),
    note: `${((Date.parse(at) - startedAt) / 1000).toFixed(1)} s`,
    keywords: [text, ...values].join(" "),
    detail: () => [...fieldsOf(withoutIds(rest)), ...titled("text", text)],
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
    case "check.completed":
      return { about: describeCheck(event).text, mark: event.passed ? undefined : MARKS.bad };
    case "compaction":
      return { about: event.trigger };
    case "checkpoint":
    case "fast_mode.disabled":
      return { about: event.reason, mark: MARKS.warning };
    default:
      return {};
  }
}
