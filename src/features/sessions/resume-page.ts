/** /resume: the sessions of this project or of all, each with its branch, its outcome and its last message. */
import { basename } from "node:path";
import { endingOf, sessionState, withoutPlanTags } from "../../ui/conversation-words.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS, markdown, STATUS_MARKS, titled } from "../../ui/terminal/page-words.ts";
import type { RecentSession } from "./recent.ts";

export function resume(context: TerminalContext, sessionId: string) {
  if (sessionId) return context.openSession(sessionId);
  const here = sessionsPage(context, context.session.workingDirectory);
  return context.showPage(here, [here, sessionsPage(context)]);
}

/** Those of one folder's workspace, or all. */
const sessionsPage = (context: TerminalContext, cwd?: string): Page => ({
  title: cwd ? "This project" : "All sessions",
  purpose: `Go back to an earlier session of ${cwd ? "this" : "any"} project`,
  async load() {
    const { sessions } = await context.client.call("sessions.recent", { cwd });
    return {
      rows: sessions.map((session) => sessionRow(context, session, !cwd)),
      start: sessions.find(({ sessionId }) => sessionId !== context.session.sessionId)?.sessionId,
      empty: "There is no session to resume yet.",
    };
  },
});

const OUTCOMES: Record<string, string> = { completed: "done", interrupted: "stopped", failed: "failed" };

function sessionRow(context: TerminalContext, session: RecentSession, showsProject: boolean): Row {
  const { sessionId, title, workingDirectory, branch, latest } = session;
  const isCurrent = sessionId === context.session.sessionId;
  async function resume(viewer: ViewerControls) {
    if (!isCurrent) await context.openSession(sessionId);
    viewer.close();
  }
  const state = sessionState(session);
  const reply = withoutPlanTags(latest?.text ?? "");
  const joined = (...parts: (string | false | null | undefined)[]) => parts.filter(Boolean).join(" · ");
  return {
    id: sessionId,
    mark: isCurrent ? MARKS.current : latest ? STATUS_MARKS[latest.status] : undefined,
    label: title,
    note: state ?? joined(latest && OUTCOMES[latest.status], ago(session.updatedAt)),
    subtitle: joined(
      showsProject && basename(session.workspaceRoot),
      branch,
      reply || (latest && `You: ${latest.goal}`),
    ),
    keywords: `${sessionId} ${workingDirectory} ${latest?.goal ?? ""}`,
    actions: [{ key: "enter", label: "resume", run: resume }],
    detail: () => [
      ...facts({
        Outcome: state ?? (latest && endingOf(latest.terminalCode)),
        Branch: branch,
        Folder: workingDirectory,
        Started: ago(session.createdAt),
      }),
      ...titled("Last request", latest?.goal),
      ...titled("Last reply", markdown(reply)),
    ],
  };
}
