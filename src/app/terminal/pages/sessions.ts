import type { SessionRecord } from "../../../protocol/records.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Row, ViewerControls } from "../../../ui/terminal/page.ts";
import { ago, facts, MARKS } from "../../../ui/terminal/page-words.ts";

/** Those of one folder's workspace, or all. A session that never had a request or a name has no title, and is left out. */
export const sessionsPage = (context: TerminalContext, title: string, cwd?: string): Page => ({
  title,
  async load() {
    const sessions = (await context.client.call("sessions.list", { cwd })).sessions.filter(({ title }) => title);
    return {
      rows: sessions.map((session) => sessionRow(context, session)),
      start: sessions.find(({ sessionId }) => sessionId !== context.session.sessionId)?.sessionId,
      empty: "There is no session to resume yet.",
    };
  },
});

function sessionRow(context: TerminalContext, { sessionId, title, workingDirectory, ...session }: SessionRecord): Row {
  const isCurrent = sessionId === context.session.sessionId;
  async function resume(viewer: ViewerControls) {
    if (!isCurrent) await context.openSession(sessionId);
    viewer.close();
  }
  return {
    id: sessionId,
    mark: isCurrent ? MARKS.current : undefined,
    label: title,
    note: session.liveRunId ? "running" : ago(session.updatedAt),
    keywords: `${sessionId} ${workingDirectory}`,
    actions: [{ key: "enter", label: "resume", run: resume }],
    detail: () =>
      facts({ Title: title, Folder: workingDirectory, Started: ago(session.createdAt), Session: sessionId }),
  };
}
