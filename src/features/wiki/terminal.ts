/** /wiki: the list of notes, and each note with its links and earlier versions. */

import { basename, dirname, join } from "node:path";
import { editAction, type Mount, type TerminalContext } from "../../ui/terminal/context.ts";
import { openAction, type Page, type Row, type RowAction, type ViewerControls } from "../../ui/terminal/page.ts";
import { ago, figure, muted, strong } from "../../ui/terminal/page-words.ts";

export const mount: Mount = (context) => context.addTab("wiki:", wikiPage);

const wikiPage = (context: TerminalContext): Page => ({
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
      detail: () => [muted(path), "", opening],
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
    const last = { ...newNoteRow(context, folder, project ?? ""), group: notes.length > 0 ? "More" : undefined };
    return { rows: [...sorted.map((note) => row(note)), last] };
  },
});

function newNoteRow(context: TerminalContext, folder: string, project: string): Row {
  const where = `It goes in ${project}, unless it is home or has a folder, as library/testing does.`;
  const run = (viewer: ViewerControls) =>
    viewer.ask({
      text: [strong("A name for the note"), where],
      async accept(answer) {
        const name = answer.trim();
        const isPlaced = name.includes("/") || /^home(\.md)?$/.test(name);
        await createNote(context, viewer, isPlaced ? name : project + name);
      },
    });
  return {
    id: "new",
    label: "New note…",
    detail: () => [`Notes are Markdown files in ${folder}. Edit them with any editor, and link them with [[name]].`],
    actions: [{ key: "enter", label: "create", run }],
  };
}

const openNote = (context: TerminalContext, path: string) => openAction("open", () => notePage(context, path));

/** `isOpen` on the note's own page, which has nothing to show once the note is gone. */
const noteActions = (context: TerminalContext, path: string, file: string, isOpen = false): RowAction[] => [
  editAction(context, file),
  {
    key: "ctrl+x",
    label: "delete",
    confirm: [strong(`Delete ${path}?`)],
    run: (viewer) => context.client.call("wiki.remove", { path }).then(() => isOpen && viewer.back()),
    done: `Deleted. Its text is kept. In a shell, \`xagent wiki versions ${path}\` lists it.`,
  },
];

async function createNote({ client }: TerminalContext, viewer: ViewerControls, name: string) {
  const { path } = await client.call("wiki.write", { path: name, text: `# ${basename(name, ".md")}\n` });
  viewer.say(`Made ${path}. Ctrl+E on it opens your editor.`);
}

/** One note: its text, its links and backlinks, and its earlier versions. */
const notePage = (context: TerminalContext, path: string): Page => ({
  title: path,
  async load() {
    const { title, text, file, version, links, backlinks } = await context.client.call("wiki.read", { path });
    const { versions } = await context.client.call("wiki.versions", { path });
    const related = (group: string, to: string): Row => ({
      id: `${group} ${to}`,
      group,
      label: to,
      actions: [openNote(context, to)],
    });
    const missing = (target: string): Row => {
      const name = target.includes("/") ? target : join(dirname(path), target);
      const create: RowAction = { key: "ctrl+n", label: "create", run: (viewer) => createNote(context, viewer, name) };
      return { id: target, group: "Links to", label: target, note: "no such note", actions: [create] };
    };
    const earlier = versions.map((old) => ({
      id: old.version,
      group: "Earlier versions",
      label: `Until ${ago(old.replacedAt)}`,
      note: `${figure(old.bytes)} bytes`,
      actions: [openAction("open", () => versionPage(context, path, old.version, version))],
    }));
    return {
      rows: [
        { id: "text", label: title, detail: () => [text], actions: noteActions(context, path, file, true) },
        ...links.map((link) => (link.path ? related("Links to", link.path) : missing(link.target))),
        ...backlinks.map((from) => related("Linked from", from)),
        ...earlier,
      ],
    };
  },
});

const versionPage = ({ client }: TerminalContext, path: string, version: string, base: string): Page => ({
  title: version,
  async load() {
    const { title, text } = await client.call("wiki.read", { path, version });
    const restore: RowAction = {
      key: "ctrl+s",
      label: "restore",
      run: (viewer) => client.call("wiki.write", { path, text, base }).then(() => viewer.back()),
      done: "Restored. The text that it replaced is now a version too.",
    };
    return { rows: [{ id: version, label: title, detail: () => [text], actions: [restore] }] };
  },
});
