/** /history: the session as a tree, to go back in, branch or fork. */

import type { Result } from "../../runtime/method-table.ts";
import { withoutPlanTags } from "../../ui/conversation-words.ts";
import { plainLine } from "../../ui/plain.ts";
import type { TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { counted, facts, MARKS, strong } from "../../ui/terminal/page-words.ts";
import { type ChangedRun, loadUndoWording } from "../undo/index.ts";
import type { TreeMessage } from "./branches.ts";
import { layOutTree, type TreeLine } from "./tree-lines.ts";

const MAX_PATHS_SHOWN = 10;

type Draft = Result<"sessions.fork">["draft"];

export const historyPage = (context: TerminalContext): Page => ({
  title: "History",
  isStaleAfter: ({ type }) => type === "run.started" || type === "message.completed" || type === "run.settled",
  async load() {
    const { messages } = await context.client.call("sessions.tree", { sessionId: context.session.sessionId });
    const here = messages.findLast(({ isOnBranch }) => isOnBranch);
    return {
      rows: layOutTree(messages).map((line) => messageRow(context, line, line.message === here)),
      start: here && String(here.entryId),
      empty: "Nothing has been said in this session yet.",
    };
  },
});

function messageRow(context: TerminalContext, { message, lead, isEnd }: TreeLine, isHere: boolean): Row {
  const { entryId, kind, settings, isOnBranch } = message;
  const text = kind === "reply" ? withoutPlanTags(message.text) : message.text;
  const edit = kind === "request" || kind === "steering";
  const goOn = (key: RowAction["key"]): RowAction => ({
    key,
    label: "go on from here",
    run: (viewer) => move(context, viewer, message, false),
  });
  return {
    id: String(entryId),
    mark: isOnBranch ? MARKS.current : undefined,
    label: lead,
    about: text,
    note: isHere ? "here" : undefined,
    actions: [
      edit ? { key: "enter", label: "edit", run: (viewer) => move(context, viewer, message, true) } : goOn("enter"),
      // A branch whose last run got no reply ends in the person's own message.
      ...(edit && isEnd && !isHere ? [goOn("ctrl+s")] : []),
      { key: "ctrl+n", label: "fork", run: (viewer) => fork(context, viewer, message, edit) },
    ],
    detail: () => [
      kind === "reply" ? { text, format: "markdown" } : text,
      "",
      ...facts({ Model: settings.model, Effort: settings.effort, Fast: settings.fastMode && "on" }),
    ],
  };
}

async function move(context: TerminalContext, viewer: ViewerControls, { entryId }: TreeMessage, edit: boolean) {
  const { client, session } = context;
  const target = { sessionId: session.sessionId, entryId, edit };
  const { leftRunIds } = await client.call("sessions.branch", { ...target, dryRun: true });
  const changed =
    leftRunIds.length > 0 ? (await client.call("runs.changed", { sessionId: session.sessionId })).runs : [];
  const undoable = changed.filter(({ runId, undoneAt }) => !undoneAt && leftRunIds.includes(runId));
  const undoes = undoable.length > 0 ? await askToUndo(viewer, undoable) : false;
  if (undoes === undefined) return;

  // Before the move, so that the branch whose work it was is the one that is told.
  const undone: Result<"runs.undo">[] = [];
  for (const { runId } of undoes ? undoable : []) undone.push(await client.call("runs.undo", { runId }));
  const { restorationLines } = await loadUndoWording();
  const { draft } = await client.call("sessions.branch", target);
  await openWithDraft(context, viewer, session.sessionId, draft);
  for (const result of undone) {
    // With no id, /redo takes the run that was undone last.
    const commandFor = (name: string) =>
      name === "redo" && result === undone.at(-1) ? "/redo" : `/${name} ${result.runId}`;
    context.note(restorationLines("undo", result, { commandFor, most: MAX_PATHS_SHOWN }).join("\n"));
  }
  if (draft) context.note("Send the message to start a new branch. The old one stays in /history.");
  else context.note("Your next message goes on from here.");
}

/** Undefined if the person backed out. */
async function askToUndo(viewer: ViewerControls, runs: ChangedRun[]): Promise<boolean | undefined> {
  let undoes: boolean | undefined;
  await viewer.ask({
    text: [
      strong("Take the files back too?"),
      "Type yes to undo what these changed, or no to keep the files as they are.",
      "",
      ...runs.map(({ goal }) => ({ lead: "· ", text: plainLine(goal, 200) })),
    ],
    accept(answer) {
      if (!/^(y(es)?|no?)$/i.test(answer.trim())) throw new Error("Type yes or no. Esc stays where you are.");
      undoes = /y/i.test(answer);
    },
  });
  return undoes;
}

async function fork(context: TerminalContext, viewer: ViewerControls, { entryId }: TreeMessage, edit: boolean) {
  const from = context.session.sessionId;
  const { sessionId, draft } = await context.client.call("sessions.fork", { sessionId: from, entryId, edit });
  await openWithDraft(context, viewer, sessionId, draft);
  context.note(`This is a new session, forked from ${from}.`);
}

async function openWithDraft(context: TerminalContext, viewer: ViewerControls, sessionId: string, draft: Draft) {
  await context.openSession(sessionId);
  viewer.close();
  if (!draft) return;
  context.draft = draft.text;
  if (draft.attachments > 0)
    context.note(`It had ${counted(draft.attachments, "attachment")}. Attach what it still needs.`, "warning");
  if (draft.text.includes("[redacted]")) context.note("A credential in it is masked as [redacted].", "warning");
}
