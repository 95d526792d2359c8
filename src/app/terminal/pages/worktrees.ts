import { heldBy, type WorktreeState } from "../../../features/worktrees/schemas.ts";
import { afterMerging, afterOpening, afterRemoving, holdings } from "../../../ui/worktrees.ts";
import type { Context } from "../context.ts";
import { type Action, type Controls, confirm, type Page, type Row } from "./page.ts";
import { ago, counted, facts, MARKS } from "./words.ts";

/** In the folder's latest session, or a new one. */
async function goTo({ client, openSession }: Context, cwd: string) {
  const latest = (await client.call("sessions.list", { cwd })).sessions.find(({ title }) => title);
  await openSession(latest?.sessionId, cwd);
}

/** Makes it if there is none of that name. */
export async function enterWorktree(context: Context, wanted: string | undefined) {
  const { client, session } = context;
  const cwd = session.workingDirectory;
  const name = wanted ?? (await client.call("worktrees.create", { cwd })).name;
  const opened = await client.call("worktrees.open", { cwd, name, create: true });
  await goTo(context, opened.workingDirectory);
  context.note(afterOpening(opened, opened.created || !wanted));
}

export async function removeWorktree(context: Context, name: string, force: boolean) {
  const removed = await context.client.call("worktrees.remove", { cwd: context.session.workingDirectory, name, force });
  if (removed.path === context.session.workspaceRoot) await goTo(context, removed.origin);
  return removed;
}

export const worktreesPage = (context: Context): Page => ({
  title: "Worktrees",
  isStaleAfter: ({ type }) => type === "run.settled",
  async load() {
    const { workingDirectory, workspaceRoot } = context.session;
    const { worktrees } = await context.client.call("worktrees.list", { cwd: workingDirectory });
    const origin = worktrees.find(({ path }) => path === workspaceRoot)?.origin;
    const rows = worktrees.map((worktree) => worktreeRow(context, worktree));
    return { rows: [...rows, ...(origin ? [originRow(context, origin)] : []), newRow(context)], start: workspaceRoot };
  },
});

const leaving = (label: string, go: () => Promise<void>): Action => ({
  key: "enter",
  label,
  run: (browser) => go().then(() => browser.close()),
});

const originRow = (context: Context, origin: string): Row => ({
  id: origin,
  label: "Back to the main checkout",
  actions: [leaving("open", () => goTo(context, origin))],
  detail: () => [origin],
});

function newRow(context: Context): Row {
  async function create(browser: Controls) {
    const accept = (name: string) => enterWorktree(context, name.trim() || undefined);
    if (await browser.ask({ text: ["A name for it, or none for a random one:"], accept })) browser.close();
  }
  return {
    id: "new",
    label: "New worktree",
    actions: [{ key: "enter", label: "create", run: create }],
    detail: () => ["A checkout of the last commit, on a branch of its own. A run there cannot write this one."],
  };
}

function worktreeRow(context: Context, worktree: WorktreeState): Row {
  const { name, path, branch, base, uncommitted, createdAt } = worktree;
  async function merge(browser: Controls) {
    let commit: string | undefined;
    const text = [`${name} has ${counted(uncommitted, "uncommitted file")}. A message to commit with:`];
    function accept(answer: string) {
      if (!answer.trim()) throw new Error("A commit needs a message.");
      commit = answer;
    }
    if (uncommitted > 0 && !(await browser.ask({ text, accept }))) return;
    const merged = await context.client.call("worktrees.merge", {
      cwd: context.session.workingDirectory,
      name,
      commit,
    });
    if (merged.outcome === "conflicts") throw new Error(afterMerging(merged));
    browser.say(afterMerging(merged));
  }
  async function remove(browser: Controls) {
    const force = heldBy(worktree).length > 0;
    const loss = force ? `It has ${holdings(worktree)}, which will be lost.` : "It has no work of its own.";
    if (!(await confirm(browser, [{ text: `Remove ${name}? ${loss}`, tone: "warning" }]))) return;
    browser.say(afterRemoving(await removeWorktree(context, name, force)));
  }
  return {
    id: path,
    mark: path === context.session.workspaceRoot ? MARKS.current : undefined,
    label: name,
    about: holdings(worktree),
    note: ago(createdAt),
    actions: [
      leaving("open", () => enterWorktree(context, name)),
      { key: "ctrl+s", label: "merge", run: merge },
      { key: "ctrl+x", label: "remove", run: remove },
    ],
    detail: () => facts({ Has: holdings(worktree), Branch: branch, From: base, Folder: path }),
  };
}
