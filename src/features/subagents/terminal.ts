/** /subagents: the pages of a session's subagents and of one subagent's transcript. */

import type { ChecklistItem, RunRecord, SessionEntry } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { displayOf, endingOf, subjectOf } from "../../ui/conversation-words.ts";
import { allRuns, isMilestone, readWholeBranch } from "../../ui/paging.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords, resultWithoutIds, withoutIds } from "../../ui/terminal/messages.ts";
import { openAction, type Page, type Paragraph, type Row } from "../../ui/terminal/page.ts";
import {
  facts,
  fieldsOf,
  MARKS,
  markdown,
  runName,
  STATUS_MARKS,
  titled,
  tokensAndCost,
} from "../../ui/terminal/page-words.ts";
import { mountRoster } from "./roster.ts";

export const mount: Mount = (context) => {
  context.addTab("subagents", subagentsPage);
  mountRoster(context);
};

const subagentsPage = ({ client, session: { sessionId } }: TerminalContext): Page => ({
  title: "Subagents",
  isStaleAfter: isMilestone,
  async load() {
    const children = (await allRuns(client, sessionId)).filter((run) => run.parentRunId !== null);
    return {
      rows: children.map((child) => childRow(client, child)),
      empty: "No subagent has run in this session. /agents lists the profiles that one can take.",
    };
  },
});

const childRow = (client: Client, child: RunRecord): Row => ({
  id: child.runId,
  mark: STATUS_MARKS[child.status],
  label: child.profile ?? "subagent",
  about: runName(child),
  note: child.status.replaceAll("_", " "),
  keywords: `${child.goal} ${child.terminalCode ?? ""}`,
  actions: [openAction("transcript", () => transcriptPage(client, child))],
  detail: () => [
    ...facts({
      Outcome: child.terminalCode && endingOf(child.terminalCode),
      Model: child.model,
      Usage: tokensAndCost(child.usage),
      Reason: inTerminalWords(child.terminalReason ?? ""),
    }),
    ...titled("Report", markdown(child.text)),
    ...titled("Tasks", child.checklist.map(taskLine).join("\n")),
    ...titled("Brief", child.goal),
  ],
});

const taskLine = ({ text, status }: ChecklistItem) => `${status === "done" ? "✓" : "·"} ${text}`;

const transcriptPage = (client: Client, child: RunRecord): Page => ({
  title: runName(child),
  isStaleAfter: (event) => event.runId === child.runId && isMilestone(event),
  load: async () => ({ rows: conversationRows((await readWholeBranch(client, child.transcriptId)).entries) }),
});

const LABELS = { request: "Brief", steering: "Message", compaction: "Summary" };

/** A conversation to look through: all of it to read on, then a row for each message, and for each call with its result. */
function conversationRows(entries: SessionEntry[]): Row[] {
  const results = new Map(entries.flatMap((entry) => (entry.kind === "result" ? [[entry.callId, entry]] : [])));
  function callRow(call: Extract<SessionEntry, { kind: "reply" }>["calls"][number]): Row {
    const { callId, tool, args } = call;
    const result = results.get(callId);
    return {
      id: callId,
      label: tool,
      about: subjectOf(displayOf(call)),
      mark: result ? MARKS[result.isError ? "bad" : "good"] : MARKS.current,
      keywords: result?.text,
      detail: () => [
        ...fieldsOf(withoutIds(typeof args === "object" ? { ...args } : { args }, [])),
        ...titled("Result", result && resultWithoutIds({ ...result, tool })),
      ],
    };
  }
  function rowsOf(entry: SessionEntry): Row[] {
    const message = (label: string, text: string): Row[] =>
      text
        ? [{ id: `${entry.entryId} ${label}`, label, about: text, detail: () => [{ text, format: "markdown" }] }]
        : [];
    if (entry.kind === "result") return [];
    if (entry.kind !== "reply") return message(LABELS[entry.kind], entry.text);
    return [...message("Reasoning", entry.reasoning), ...message("Reply", entry.text), ...entry.calls.map(callRow)];
  }
  const rows = entries.flatMap(rowsOf);
  return [{ id: "all", label: "Whole transcript", detail: () => rows.flatMap(paragraphsOf) }, ...rows];
}

/** A call, which has a mark, takes one line. Its result is in its own row. */
function paragraphsOf({ label, about = "", mark }: Row, index: number): Paragraph[] {
  if (mark) return [{ lead: `${mark.text} `, text: `${label} ${about}`, tone: "muted" }];
  return titled(label, markdown(about)).slice(index === 0 ? 1 : 0);
}
