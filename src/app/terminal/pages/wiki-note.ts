/** One note of the Wiki: its text, where it leads, what leads to it, and what it said before. */
import { basename, dirname, join } from "node:path";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { confirm, type Page, type Row, type RowAction } from "../../../ui/terminal/page.ts";
import { ago, figure } from "../../../ui/terminal/page-words.ts";

export const openNote = (context: TerminalContext, path: string): RowAction => ({
  key: "enter",
  label: "open",
  run: (viewer) => viewer.open(notePage(context, path)),
});

/** `isOpen` on the note's own page, which has nothing to show once the note is gone. */
export const noteActions = (context: TerminalContext, path: string, file: string, isOpen = false): RowAction[] => [
  { key: "ctrl+e", label: "edit", run: () => context.editFile(file) },
  {
    key: "ctrl+x",
    label: "delete",
    async run(viewer) {
      if (!(await confirm(viewer, [{ text: `Delete ${path}?`, tone: "strong" }]))) return;
      await context.client.call("wiki.remove", { path });
      if (isOpen) viewer.back();
      viewer.say(`Deleted. Its text is kept: xagent wiki versions ${path}`);
    },
  },
];

/** Gives what to tell the person. */
export async function createNote({ client }: TerminalContext, name: string): Promise<string> {
  const { path } = await client.call("wiki.write", { path: name, text: `# ${basename(name, ".md")}\n` });
  return `Made ${path}. Ctrl+E on it opens your editor.`;
}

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
      const create: RowAction["run"] = async (viewer) => viewer.say(await createNote(context, name));
      return {
        id: target,
        group: "Links to",
        label: target,
        note: "no such note",
        actions: [{ key: "ctrl+n", label: "create", run: create }],
      };
    };
    const earlier = versions.map(
      (old): Row => ({
        id: old.version,
        group: "Earlier versions",
        label: `Until ${ago(old.replacedAt)}`,
        note: `${figure(old.bytes)} bytes`,
        actions: [
          {
            key: "enter",
            label: "open",
            run: (viewer) => viewer.open(versionPage(context, path, old.version, version)),
          },
        ],
      }),
    );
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
      async run(viewer) {
        await client.call("wiki.write", { path, text, base });
        viewer.back();
        viewer.say("Restored. The text that it replaced is now a version too.");
      },
    };
    return { rows: [{ id: version, label: title, detail: () => [text], actions: [restore] }] };
  },
});
