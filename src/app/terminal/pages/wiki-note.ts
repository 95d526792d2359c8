/** One note of the Wiki: its text, where it leads, what leads to it, and what it said before. */
import { basename, dirname, join } from "node:path";
import type { Context } from "../context.ts";
import { type Action, confirm, type Page, type Row } from "./page.ts";
import { ago, figure } from "./words.ts";

export const openNote = (context: Context, path: string): Action => ({
  key: "enter",
  label: "open",
  run: (browser) => browser.open(notePage(context, path)),
});

/** `isOpen` on the note's own page, which has nothing to show once the note is gone. */
export const noteActions = (context: Context, path: string, file: string, isOpen = false): Action[] => [
  { key: "ctrl+e", label: "edit", run: () => context.editFile(file) },
  {
    key: "ctrl+x",
    label: "delete",
    async run(browser) {
      if (!(await confirm(browser, [{ text: `Delete ${path}?`, tone: "strong" }]))) return;
      await context.client.call("wiki.remove", { path });
      if (isOpen) browser.back();
      browser.say(`Deleted. Its text is kept: xagent wiki versions ${path}`);
    },
  },
];

/** Gives what to tell the person. */
export async function createNote({ client }: Context, name: string): Promise<string> {
  const { path } = await client.call("wiki.write", { path: name, text: `# ${basename(name, ".md")}\n` });
  return `Made ${path}. Ctrl+E on it opens your editor.`;
}

const notePage = (context: Context, path: string): Page => ({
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
      const create: Action["run"] = async (browser) => browser.say(await createNote(context, name));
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
            run: (browser) => browser.open(versionPage(context, path, old.version, version)),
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

const versionPage = ({ client }: Context, path: string, version: string, base: string): Page => ({
  title: version,
  async load() {
    const { title, text } = await client.call("wiki.read", { path, version });
    const restore: Action = {
      key: "ctrl+s",
      label: "restore",
      async run(browser) {
        await client.call("wiki.write", { path, text, base });
        browser.back();
        browser.say("Restored. The text that it replaced is now a version too.");
      },
    };
    return { rows: [{ id: version, label: title, detail: () => [text], actions: [restore] }] };
  },
});
