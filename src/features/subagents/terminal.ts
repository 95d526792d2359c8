/** /subagents: the pages of a session's subagents and of one subagent's transcript. */

import type { RunRecord, SessionEntry } from "../../protocol/records.ts";
import type { Client } from "../../runtime/client.ts";
import { displayOf, subjectOf } from "../../ui/conversation-words.ts";
import { allRuns, isMilestone, readWholeBranch } from "../../ui/paging.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Paragraph, Row } from "../../ui/terminal/page.ts";
import {
  cost,
  facts,
  fieldsOf,
  MARKS,
  markdown,
  runName,
  STATUS_MARKS,
  titled,
  tokens,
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
      empty: "No subagent has run in this session. The Agents tab lists the profiles that one can take.",
    };
  },
});

const childRow = (client: Client, child: RunRecord): Row => ({
  id: child.runId,
  mark: STATUS_MARKS[child.status],
  label: child.profile ?? "subagent",
  about: runName(child),
  note: child.terminalCode ?? child.status,
  keywords: child.goal,
  actions: [{ key: "enter", label: "transcript", run: (viewer) => viewer.open(transcriptPage(client, child)) }],
  detail: () => [
    ...facts({
      Run: child.runId,
      Model: child.model,
      Usage: `${tokens(child.usage)}, ${cost(child.usage)}`,
      Reason: child.terminalReason,
    }),
    ...titled("Report", markdown(child.text)),
    ...titled(
      "Tasks",
      child.checklist.map(({ text, status }) => `${status === "done" ? "✓" : "·"} ${text}`).join("\n"),
    ),
    ...titled("Brief", child.goal),
  ],
});

const transcriptPage = (client: Client, child: RunRecord): Page => ({
  title: runName(child),
  isStaleAfter: (event) => event.runId === child.runId && isMilestone(event),
  load: async () => ({ rows: conversationRows((await readWholeBranch(client, child.transcriptId)).entries) }),
});

/** A conversation to look through: all of it to read on, then a row for each message, and for each call with its result. */
function conversationRows(entries: SessionEntry[]): Row[] {
  const results = new Map(entries.flatMap((entry) => (entry.kind === "result" ? [[entry.callId, entry]] : [])));
  function rowsOf(entry: SessionEntry): Row[] {
    const message = (label: string, text: string): Row[] =>
      text
        ? [{ id: `${entry.entryId} ${label}`, label, about: text, detail: () => [{ text, format: "markdown" }] }]
        : [];
    switch (entry.kind) {
      case "request":
        return message("Brief", entry.text);
      case "steering":
        return message("Message", entry.text);
      case "compaction":
        return message("Summary", entry.text);
      case "result":
        return [];
      case "reply":
        return [
          ...message("Reasoning", entry.reasoning),
          ...message("Reply", entry.text),
          ...entry.calls.map((call): Row => {
            const { callId, tool, args } = call;
            const result = results.get(callId);
            return {
              id: callId,
              label: tool,
              about: subjectOf(displayOf(call)),
              mark: result ? MARKS[result.isError ? "bad" : "good"] : MARKS.current,
              keywords: result?.text,
              detail: () => [
                ...fieldsOf(typeof args === "object" ? { ...args } : { args }),
                ...titled("Result", result?.text),
              ],
            };
          }),
        ];
    }
  }
  const rows = entries.flatMap(rowsOf);
  return [{ id: "all", label: "Whole transcript", detail: () => rows.flatMap(passageOf) }, ...rows];
}

/** A call, which has a mark, takes one line. Its result is in its own row. */
function passageOf({ label, about = "", mark }: Row, index: number): Paragraph[] {
  if (mark) return [{ lead: `${mark.text} `, text: `${label} ${about}`, tone: "muted" }];
  return titled(label, markdown(about)).slice(index === 0 ? 1 : 0);
}
