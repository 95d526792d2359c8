import { join } from "node:path";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import type { Page, Row } from "../../../ui/terminal/page.ts";
import { ago } from "../../../ui/terminal/page-words.ts";
import { createNote, noteActions, openNote } from "./wiki-note.ts";

export const wikiPage = (context: TerminalContext): Page => ({
  title: "Wiki",
  filter: "own",
  async load(filter) {
    const { client, session } = context;
    const { folder, project, notes } = await client.call("wiki.list", { cwd: session.workingDirectory });
    const groups = [
      { name: "This project", under: project ?? "" },
      { name: "Lessons", under: "library/lessons/" },
      { name: "Library", under: "library/" },
      { name: "Other projects", under: "projects/" },
    ];
    const rank = (path: string) => groups.findIndex(({ under }) => path.startsWith(under));
    const row = ({ path, title, opening, updatedAt }: (typeof notes)[number], excerpt?: string): Row => ({
      id: path,
      group: filter ? undefined : groups[rank(path)]?.name,
      label: title,
      about: excerpt ?? path,
      note: ago(updatedAt),
      actions: [openNote(context, path), ...noteActions(context, path, join(folder, path))],
      detail: () => [{ text: path, tone: "muted" }, "", opening],
    });

    if (filter) {
      const { hits } = await client.call("wiki.search", { query: filter, limit: 100 });
      const byPath = new Map(notes.map((note) => [note.path, note]));
      const rows = hits.flatMap(({ path, excerpt }) => {
        const note = byPath.get(path);
        byPath.delete(path);
        return note ? row(note, excerpt) : [];
      });
      // Search finds whole words, and the last one may be half typed.
      const isNamed = (path: string, title: string) => `${path} ${title}`.toLowerCase().includes(filter.toLowerCase());
      const named = [...byPath.values()].filter(({ path, title }) => isNamed(path, title));
      return { rows: [...rows, ...named.map((note) => row(note))] };
    }
    const sorted = notes.toSorted((a, b) => rank(a.path) - rank(b.path));
    return {
      rows: [
        ...sorted.map((note) => row(note)),
        { ...newNoteRow(context, folder, project ?? ""), group: notes.length > 0 ? "More" : undefined },
      ],
    };
  },
});

const newNoteRow = (context: TerminalContext, folder: string, project: string): Row => ({
  id: "new",
  label: "New note…",
  detail: () => [`Notes are Markdown files in ${folder}. Edit them with any editor, and link them with [[name]].`],
  actions: [
    {
      key: "enter",
      label: "create",
      run: (viewer) =>
        viewer.ask({
          text: [
            { text: "A name for the note", tone: "strong" },
            `It goes in ${project}, unless it is home or has a folder, as library/testing does.`,
          ],
          async accept(answer) {
            const name = answer.trim();
            const isPlaced = name.includes("/") || /^home(\.md)?$/.test(name);
            viewer.say(await createNote(context, isPlaced ? name : project + name));
          },
        }),
    },
  ],
});
