/** /worktree, and its page. */

import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, counted, facts, MARKS, warning } from "../../ui/terminal/page-words.ts";
import { type WorktreeState, workAtRisk } from "./schemas.ts";
import { afterMerging, afterOpening, afterRemoving, describeWork } from "./wording.ts";

export const mount: Mount = (context) => context.addCommand("worktree", worktreeCommand);

async function worktreeCommand(context: TerminalContext, args: string) {
  const { client, session, note } = context;
  const [first = "", name, ...rest] = args.split(/\s+/);
  const verb = first.toLowerCase();
  if (verb === "" || verb === "list") return context.showPage(worktreesPage(context));
  if (rest.length > 0) throw new Error("A worktree's name is one word, as in /worktree fix-login.");
  if (verb === "new" || verb === "create" || verb === "open") return enterWorktree(context, name);
  if (verb !== "merge" && verb !== "remove") return enterWorktree(context, args);

  const cwd = session.workingDirectory;
  const meant =
    name ??
    (await client.call("worktrees.list", { cwd })).worktrees.find(({ path }) => path === session.workspaceRoot)?.name;
  if (!meant) throw new Error(`Name the worktree, as in /worktree ${verb} fix-login.`);
  if (verb === "remove") return note(afterRemoving(await removeWorktree(context, meant, false)));
  const merged = await client.call("worktrees.merge", { cwd, name: meant });
  return note(afterMerging(merged), merged.outcome === "conflicts" ? "warning" : "info");
}

/** In the folder's latest session, or a new one. */
async function goTo({ client, openSession }: TerminalContext, cwd: string) {
  const latest = (await client.call("sessions.list", { cwd })).sessions.find(({ title }) => title);
  await openSession(latest?.sessionId, cwd);
}

/** Makes it if there is none of that name. */
async function enterWorktree(context: TerminalContext, wanted: string | undefined) {
  const { client, session } = context;
  const cwd = session.workingDirectory;
  const name = wanted ?? (await client.call("worktrees.create", { cwd })).name;
  const opened = await client.call("worktrees.open", { cwd, name, create: true });
  await goTo(context, opened.workingDirectory);
  context.note(afterOpening(opened, opened.created || !wanted));
}

async function removeWorktree(context: TerminalContext, name: string, force: boolean) {
  const removed = await context.client.call("worktrees.remove", { cwd: context.session.workingDirectory, name, force });
  if (removed.path === context.session.workspaceRoot) await goTo(context, removed.origin);
  return removed;
}

const worktreesPage = (context: TerminalContext): Page => ({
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

const leaving = (label: string, go: () => Promise<void>): RowAction => ({
  key: "enter",
  label,
  run: (viewer) => go().then(() => viewer.close()),
});

const originRow = (context: TerminalContext, origin: string): Row => ({
  id: origin,
  label: "Back to the main checkout",
  actions: [leaving("open", () => goTo(context, origin))],
  detail: () => [origin],
});

function newRow(context: TerminalContext): Row {
  async function create(viewer: ViewerControls) {
    const accept = (name: string) => enterWorktree(context, name.trim() || undefined);
    if (await viewer.ask({ text: ["A name for it, or none for a random one:"], accept })) viewer.close();
  }
  return {
    id: "new",
    label: "New worktree",
    actions: [{ key: "enter", label: "create", run: create }],
    detail: () => ["A checkout of the last commit, on a branch of its own. A run there cannot write this one."],
  };
}

function worktreeRow(context: TerminalContext, worktree: WorktreeState): Row {
  const { name, path, branch, base, uncommitted, createdAt } = worktree;
  async function merge(viewer: ViewerControls) {
    let commit: string | undefined;
    const text = [`${name} has ${counted(uncommitted, "uncommitted file")}. A message to commit with:`];
    function accept(answer: string) {
      if (!answer.trim()) throw new Error("A commit needs a message.");
      commit = answer;
    }
    if (uncommitted > 0 && !(await viewer.ask({ text, accept }))) return;
    const cwd = context.session.workingDirectory;
    const merged = await context.client.call("worktrees.merge", { cwd, name, commit });
    if (merged.outcome === "conflicts") throw new Error(afterMerging(merged));
    viewer.say(afterMerging(merged));
  }
  const force = workAtRisk(worktree).length > 0;
  const loss = force ? `It has ${describeWork(worktree)}, which will be lost.` : "It has no work of its own.";
  const remove = async (viewer: ViewerControls) =>
    viewer.say(afterRemoving(await removeWorktree(context, name, force)));
  return {
    id: path,
    mark: path === context.session.workspaceRoot ? MARKS.current : undefined,
    label: name,
    about: describeWork(worktree),
    note: ago(createdAt),
    actions: [
      leaving("open", () => enterWorktree(context, name)),
      { key: "ctrl+s", label: "merge", run: merge },
      { key: "ctrl+x", label: "remove", confirm: [warning(`Remove ${name}? ${loss}`)], run: remove },
    ],
    detail: () => facts({ Has: describeWork(worktree), Branch: branch, From: base, Folder: path }),
  };
}
