import type { RunRecord } from "../../../protocol/records.ts";
import type { Client } from "../../../runtime/client.ts";
import { allRuns, isMilestone, readWholeBranch } from "../../../ui/paging.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Row } from "../../../ui/terminal/page.ts";
import { cost, facts, markdown, runName, STATUS_MARKS, titled, tokens } from "../../../ui/terminal/page-words.ts";
import { conversationRows } from "./conversation.ts";

export const subagentsPage = ({ client, session: { sessionId } }: TerminalContext): Page => ({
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
