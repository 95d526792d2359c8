/** /annotate: opens a web page for notes, and /annotate:list edits and sends them. */

import { plainLine } from "../../ui/plain.ts";
import type { Mount, TerminalContext } from "../../ui/terminal/context.ts";
import type { Page, Row, RowAction } from "../../ui/terminal/page.ts";
import { ago, facts, MARKS } from "../../ui/terminal/page-words.ts";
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

const STATES: Record<Annotation["status"], { word: string; mark: Row["mark"] }> = {
  queued: { word: "queued", mark: MARKS.idle },
  sent: { word: "sent", mark: MARKS.current },
  fixed: { word: "fixed", mark: MARKS.good },
  not_fixed: { word: "not fixed", mark: MARKS.bad },
};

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
        mark: STATES[note.status].mark,
        label: `${note.number}. ${note.text}`,
        note: STATES[note.status].word,
        keywords: `${note.url} ${note.elementText}`,
        detail: () => [note.text, "", ...noteFacts(note)],
        actions: [
          sendAction(context, "enter", "send", note),
          ...sendAll,
          editAction(context, note),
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

const sendAction = (
  { client, session }: TerminalContext,
  key: RowAction["key"],
  label: string,
  note?: Annotation,
): RowAction => ({
  key,
  label,
  async run(viewer) {
    if (session.liveRunId) throw new Error("Notes cannot be sent during a run. Let it end, or interrupt it.");
    await client.call("annotations.send", {
      ...session.runParams,
      plan: session.settings.plan,
      annotationIds: note && [note.annotationId],
    });
    viewer.close();
  },
});

const editAction = ({ client }: TerminalContext, { annotationId, number, text }: Annotation): RowAction => ({
  key: "ctrl+e",
  label: "edit",
  run(viewer) {
    const initial = plainLine(text, Infinity);
    return viewer.ask({
      text: [{ text: `New words for note ${number}`, tone: "strong" }, text],
      initial,
      accept: (words) =>
        words.trim() && words !== initial && client.call("annotations.update", { annotationId, text: words }),
    });
  },
});

const dropAction = ({ client }: TerminalContext, { annotationId, number }: Annotation): RowAction => ({
  key: "ctrl+x",
  label: "drop",
  async run(viewer) {
    await client.call("annotations.remove", { annotationId });
    viewer.say(`Dropped note ${number}.`);
  },
});
