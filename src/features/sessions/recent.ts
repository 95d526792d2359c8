/** Sessions as a person picks one to resume: each with where it stands. */
import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import { PageSize, RunRecord, SessionRecord } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import type { Store } from "../../store/store.ts";

const MAX_MESSAGE_CHARS = 2_000;

const RecentSession = SessionRecord.extend({
  branch: z.string().nullable().describe("The git branch that its latest run was on, if that was recorded."),
  latest: RunRecord.pick({ status: true, terminalCode: true, goal: true, text: true })
    .nullable()
    .describe("Its latest run that had a request. The texts are cut at 2,000 characters."),
});
export type RecentSession = z.infer<typeof RecentSession>;

export const methods = {
  "sessions.recent": defineMethod({
    description: "Like `sessions.list`, with each session's branch and latest run. Those with no title are left out.",
    params: z.strictObject({
      cwd: z.string().min(1).optional().describe("Only those of this folder's workspace."),
      limit: PageSize,
    }),
    result: z.object({ sessions: z.array(RecentSession) }),
    handle({ cwd, limit }, { services: { store } }) {
      const root = cwd === undefined ? undefined : findWorkspace(realFolder(cwd)).root;
      const sessions = store.sessions.list(root, limit).filter(({ title }) => title);
      return { sessions: sessions.map((session) => withLatest(store, session)) };
    },
  }),
};

function withLatest(store: Store, session: SessionRecord): RecentSession {
  const branch = store.sessions.value(session.sessionId, "branch") || null;
  const run = store.runs.find(store.runs.latestAsked(session.sessionId) ?? "");
  if (!run) return { ...session, branch, latest: null };
  const [goal, text] = [cutEnd(run.goal, MAX_MESSAGE_CHARS), cutEnd(run.text, MAX_MESSAGE_CHARS)];
  return { ...session, branch, latest: { status: run.status, terminalCode: run.terminalCode, goal, text } };
}
