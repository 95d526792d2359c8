/** /jobs, and the status line's count of the jobs that run. */
import { asLastWritten } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row } from "../../ui/terminal/page.ts";
import { ago, counted, MARKS, muted } from "../../ui/terminal/page-words.ts";
import { theme } from "../../ui/terminal/theme.ts";
import type { ListedJob } from "./job-methods.ts";

/** A job has no events: it prints and ends between runs too. */
const POLL_MS = 500;
const MAX_LINES = 500;

export const mount: Mount = (context) => {
  context.addTab("jobs", jobsPage);
  countJobs(context);
};

function countJobs(context: TerminalContext) {
  let running = 0;
  let timer: Timer | undefined;
  async function count() {
    const { jobs } = await context.client.call("jobs.list", { sessionId: context.session.sessionId });
    const before = running;
    running = jobs.filter(({ state }) => state === "running").length;
    if (running !== before) context.render();
    clearTimeout(timer);
    if (running > 0) timer = setTimeout(recount, POLL_MS).unref();
  }
  // The call fails at shutdown.
  const recount = () => void count().catch(() => {});
  context.onSession(recount);
  context.onEvent((event) => event.type === "tool.completed" && "jobId" in event.details && recount());
  context.addStatusItem(() =>
    running > 0 ? `${theme.blue(counted(running, "job"))} ${theme.muted("/jobs")}` : undefined,
  );
}

const jobsPage = (context: TerminalContext): Page => ({
  title: "Jobs",
  reloadMs: POLL_MS,
  async load() {
    const { jobs } = await context.client.call("jobs.list", { sessionId: context.session.sessionId });
    return {
      rows: await Promise.all(jobs.toReversed().map((job) => jobRow(context, job))),
      // The status line counts only the jobs that run, so the person has come for one of them.
      start: jobs.findLast(({ state }) => state === "running")?.jobId,
      empty: "This session has no jobs in this terminal. The model starts one for a server or for long work.",
    };
  },
});

async function jobRow({ client, session }: TerminalContext, job: ListedJob): Promise<Row> {
  const { jobId, command, state, exitCode } = job;
  const params = { sessionId: session.sessionId, jobId };
  const { text } = await client.call("jobs.output", params);
  const lines = text.trimEnd().split("\n").slice(-MAX_LINES).map(asLastWritten);
  return {
    id: jobId,
    mark: { running: MARKS.current, stopped: MARKS.idle, ended: exitCode === 0 ? MARKS.good : MARKS.bad }[state],
    label: command,
    note: { running: `running, began ${ago(job.startedAt)}`, stopped: "stopped", ended: `exit ${exitCode}` }[state],
    keywords: jobId,
    isLog: true,
    detail: () => [muted(`$ ${command}`), ...(text.trim() ? lines : [muted("It has printed nothing.")])],
    actions:
      state === "running"
        ? [{ key: "ctrl+x", label: "stop", run: () => client.call("jobs.stop", params), done: "Stopped." }]
        : [],
  };
}
