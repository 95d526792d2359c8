import { RefusalCode, type RunRecord } from "../../../protocol/records.ts";
import type { Client } from "../../../runtime/client.ts";
import { allRuns, byFamily, isMilestone } from "../../../ui/paging.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Row } from "../../../ui/terminal/page.ts";
import {
  ago,
  cost,
  facts,
  markdown,
  nestedName,
  STATUS_MARKS,
  titled,
  tokens,
} from "../../../ui/terminal/page-words.ts";
import { eventsPage } from "./run-events.ts";

export const trajectoryPage = ({ client, session: { sessionId } }: TerminalContext): Page => ({
  title: "Trajectory",
  filter: "own",
  isStaleAfter: isMilestone,
  async load(filter) {
    const [runs, refusals] = await Promise.all([allRuns(client, sessionId), refusalCodes(client, sessionId)]);
    const rows = byFamily(runs).map((run) => runRow(client, run, refusals.get(run.runId) ?? [], filter));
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

const runRow = (client: Client, run: RunRecord, refusals: RefusalCode[], sought: string): Row => ({
  id: run.runId,
  mark: STATUS_MARKS[run.status],
  label: nestedName(run),
  note: `${refusals.length > 0 ? "refused · " : ""}${run.terminalCode ?? run.status}`,
  keywords: [run.runId, run.status, run.model, ...refusals].join(" "),
  actions: [{ key: "enter", label: "events", run: (viewer) => viewer.open(eventsPage(client, run.runId, sought)) }],
  detail: () => [
    ...facts({
      Status: run.terminalCode ? `${run.status} (${run.terminalCode})` : run.status,
      Reason: run.terminalReason,
      Refused: refusals.join(", "),
      Run: `${run.runId}, ${ago(run.startedAt)}`,
      Model: run.model,
      Usage: `${tokens(run.usage)}, ${cost(run.usage)}`,
      Parent: run.parentRunId,
      Next: run.continuedAsRunId,
    }),
    ...titled("Request", run.goal),
    ...titled("Reply", markdown(run.text)),
  ],
});
