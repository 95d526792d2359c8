/** /ps, and the status line's count of the other sessions that wait. */

import { withoutPlanTags } from "../../ui/conversation-words.ts";
import { plainLine } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import { inTerminalWords } from "../../ui/terminal/messages.ts";
import type { Listing, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, facts, markdown, muted, STATUS_MARKS, strong, titled, warning } from "../../ui/terminal/page-words.ts";
import { theme } from "../../ui/terminal/theme.ts";
import type { ListedRun } from "./schemas.ts";
import { askedBy, figuresOf, HEADINGS, NOTHING_LISTED, placeOf, summaryOf } from "./wording.ts";

const NAME_COLUMNS = 32;
const ITEM_MARKS = { done: "✓", in_progress: "▸", pending: "○" };

export const mount: Mount = (context) => {
  context.addCommand("ps", () => showRuns(context));
  countWaiting(context);
};

function countWaiting(context: TerminalContext) {
  let waiting: string[] = [];
  let isFollowing = false;
  async function follow() {
    for (;;) {
      waiting = (await context.client.call("ps.waiting", { known: waiting })).sessionIds;
      context.render();
    }
  }
  // The call fails at shutdown, or if the store does. The next session that opens tries again.
  context.onSession(() => {
    if (isFollowing) return;
    isFollowing = true;
    follow().catch(() => {
      waiting = [];
      isFollowing = false;
    });
  });
  context.addStatusItem(() => {
    const count = waiting.filter((sessionId) => sessionId !== context.session.sessionId).length;
    return count > 0 ? `${theme.yellow(`${count} waiting`)} ${theme.muted("/ps")}` : undefined;
  });
}

function showRuns(context: TerminalContext) {
  const list = async (revision?: number) => {
    const listed = await context.client.call("ps.list", { revision });
    const rows = listed.runs.map((run) => runRow(context, run));
    return { ...listed, ...(rows.length > 0 ? { rows } : emptyListing(context)) };
  };
  let latest = list();
  let isOpen = true;
  const viewer = context.showPage({ title: "Runs", load: () => latest });
  // This only redraws the clocks. The store is read when it has changed.
  const ticking = setInterval(context.render, 1_000);
  void viewer.closed.then(() => {
    isOpen = false;
    clearInterval(ticking);
  });

  async function follow() {
    while (isOpen) {
      const next = list((await latest).revision);
      // The page keeps its rows until the call ends. If the call fails, the page shows why.
      await next.finally(() => {
        latest = next;
        viewer.reload();
      });
    }
  }
  follow().catch(() => {});
}

function runRow(context: TerminalContext, run: ListedRun): Row {
  const { runId, sessionId, state, name, checklist } = run;
  const listedAt = Date.now();
  const attach = async (viewer: ViewerControls) => {
    await goTo(context, sessionId);
    viewer.close();
  };
  const actions: (RowAction | false)[] = [
    { key: "enter", label: "attach", run: attach },
    state === "waiting" && { key: "ctrl+y", label: "answer", run: (viewer) => answer(context, viewer, sessionId) },
    !run.endedAt && {
      key: "ctrl+x",
      label: "stop",
      confirm: [warning(`Stop "${name}" in ${placeOf(run)}?`)],
      async run() {
        const { endedAt } = await context.client.call("runs.interrupt", { runId });
        if (!endedAt) throw new Error("It was asked to stop, but its process has not answered yet.");
      },
    },
    newTaskAction(context, "ctrl+n"),
  ];
  return {
    // A session keeps its row, and so the selection, from one slice to the next.
    id: sessionId,
    group: HEADINGS[state],
    mark: STATUS_MARKS[state === "waiting" ? "waiting_for_answer" : run.status],
    label: plainLine(name, NAME_COLUMNS),
    about: placeOf(run),
    get note() {
      return figuresOf(run, Date.now() - listedAt)
        .filter(Boolean)
        .join(" · ");
    },
    get subtitle() {
      return summaryOf(run);
    },
    keywords: `${name} ${runId} ${sessionId} ${run.project}`,
    actions: actions.filter((action) => action !== false),
    detail: () => [
      ...run.decisions.flatMap((decision) => [warning(askedBy(decision, run)), ""]),
      ...facts({
        Name: name,
        Folder: run.workingDirectory,
        Model: run.model,
        Slice: run.total.slices > 1 && String(run.total.slices),
        Ended: run.endedAt && ago(run.endedAt),
        Reason: inTerminalWords(run.terminalReason ?? ""),
      }),
      ...titled("Checklist", checklist.map(({ status, text }) => `${ITEM_MARKS[status]} ${text}`).join("\n")),
      ...titled("Request", run.goal !== name ? run.goal : undefined),
      ...titled("Reply", markdown(withoutPlanTags(run.text))),
    ],
  };
}

async function goTo(context: TerminalContext, sessionId: string) {
  if (sessionId !== context.session.sessionId) await context.openSession(sessionId);
}

/** A decision is answered in its own session, below what led to it. When none is left there, the list comes back. */
async function answer(context: TerminalContext, viewer: ViewerControls, sessionId: string) {
  const origin = context.session.sessionId;
  await goTo(context, sessionId);
  viewer.close();
  const stopWatching = context.onEvent(({ type }) => type === "decision.resolved" && context.attempt(returnIfDone));
  const stopAtSwitch = context.onSession(stop);
  let isAnswering = true;
  function stop() {
    isAnswering = false;
    stopWatching();
    stopAtSwitch();
  }
  async function returnIfDone() {
    const { pending } = await context.client.call("decisions.wait", { sessionId });
    if (pending.length > 0 || !isAnswering) return;
    stop();
    // The person has moved on to something else.
    if (context.hasPage || context.draft !== "") return;
    await goTo(context, origin);
    showRuns(context);
  }
  await returnIfDone();
}

/** An action needs a row. */
const emptyListing = (context: TerminalContext): Listing => ({
  summary: [muted(NOTHING_LISTED)],
  rows: [
    { id: "new", label: "New task", actions: [newTaskAction(context, "enter"), newTaskAction(context, "ctrl+n")] },
  ],
});

function newTaskAction(context: TerminalContext, key: RowAction["key"]): RowAction {
  async function run(viewer: ViewerControls) {
    const { session } = context;
    const about = `It runs in a new worktree of ${session.workspaceRoot}, from the last commit, with this session's model and in ${session.mode} mode. It goes on if you quit.`;
    const text = [strong("What is the task?"), muted(about)];
    await viewer.ask({ text, accept: async (prompt) => viewer.say(await startTask(context, prompt.trim())) });
  }
  return { key, label: "new task", run };
}

/** Returns what to tell the person. */
async function startTask({ client, session }: TerminalContext, prompt: string): Promise<string> {
  if (!prompt) throw new Error("Type the task, or press Esc.");
  const cwd = session.workingDirectory;
  const { sessionId: _, ...grants } = session.runParams;
  const { model, account, effort, permission, plan, variant } = session.settings;
  const { name, branch } = await client.call("worktrees.create", { cwd });
  try {
    const { workingDirectory } = await client.call("worktrees.open", { cwd, name });
    const settings = {
      model: model ?? undefined,
      account: account ?? undefined,
      effort: effort ?? undefined,
      variant: variant ?? undefined,
      permission,
      plan,
    };
    await client.call("sessions.detach", { ...grants, ...settings, cwd: workingDirectory, prompt });
  } catch (error) {
    await client.call("worktrees.remove", { cwd, name }).catch(() => {});
    throw error;
  }
  return `Started on the branch ${branch}.`;
}
