/** /annotate: opens a web page for notes, and /annotate:list edits and sends them. */

import { plainLine } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, RowAction, ViewerControls } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS, strong } from "../../ui/terminal/page-words.ts";
import type { Annotation } from "./schemas.ts";

export const mount: Mount = (context) => {
  context.addCommand("annotate:", annotate);
  context.addTab("annotate:list", annotationsPage);
};

async function annotate(context: TerminalContext, url: string) {
  const { sessionId } = context.session;
  const opened = await context.client.call("annotations.open", { sessionId, url: url || undefined });
  context.note(`Opened ${opened.url}. Click or drag there to make a note. /annotate:list sends them.`);
}

const NOTE_MARKS = { queued: MARKS.idle, sent: MARKS.current, fixed: MARKS.good, not_fixed: MARKS.bad };

const annotationsPage = (context: TerminalContext): Page => ({
  title: "Annotations",
  isStaleAfter: (event) => event.type === "tool.completed" && event.tool === "annotation_mark",
  async load() {
    const { annotations } = await context.client.call("annotations.list", { sessionId: context.session.sessionId });
    const queued = annotations.filter(({ status }) => status === "queued");
    const sendAll = queued.length > 0 ? [sendAction(context, "ctrl+s", `send ${queued.length} queued`)] : [];
    return {
      empty: "There are no notes. /annotate: <url> opens a page to make some.",
      start: queued[0]?.annotationId,
      rows: annotations.map((note) => ({
        id: note.annotationId,
        mark: NOTE_MARKS[note.status],
        label: `${note.number}. ${note.text}`,
        note: note.status.replace("_", " "),
        keywords: `${note.url} ${note.elementText}`,
        detail: () => [note.text, "", ...noteFacts(note)],
        actions: [
          sendAction(context, "enter", "send", note),
          ...sendAll,
          rewordAction(context, note),
          dropAction(context, note),
        ],
      })),
    };
  },
});

const noteFacts = (note: Annotation) =>
  facts({
    Agent: note.reason,
    Page: note.url,
    Element: note.selector,
    Text: note.elementText,
    Source: note.source,
    Made: ago(note.createdAt),
  });

/** With no note, it sends all that are queued. */
function sendAction({ client, session }: TerminalContext, key: RowAction["key"], label: string, note?: Annotation) {
  async function run(viewer: ViewerControls) {
    if (session.liveRunId) throw new Error("Notes cannot be sent during a run. Let it end, or interrupt it.");
    const annotationIds = note && [note.annotationId];
    await client.call("annotations.send", { ...session.runParams, plan: session.settings.plan, annotationIds });
    viewer.close();
  }
  return { key, label, run };
}

const rewordAction = ({ client }: TerminalContext, { annotationId, number, text }: Annotation): RowAction => ({
  key: "ctrl+e",
  label: "edit",
  run(viewer) {
    const initial = plainLine(text, Infinity);
    return viewer.ask({
      text: [strong(`New words for note ${number}`), text],
      initial,
      accept: (words) =>
        words.trim() && words !== initial && client.call("annotations.update", { annotationId, text: words }),
    });
  },
});

const dropAction = ({ client }: TerminalContext, { annotationId, number }: Annotation): RowAction => ({
  key: "ctrl+x",
  label: "drop",
  run: () => client.call("annotations.remove", { annotationId }),
  done: `Dropped note ${number}.`,
});
