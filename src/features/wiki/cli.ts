/** `xagent wiki`. */
import { type AddSubcommand, subcommand } from "../../ui/cli/subcommand.ts";
import { localTime, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";

interface Flags {
  json?: boolean;
  rebuild?: boolean;
  at?: string;
}

export const add: AddSubcommand = (program, cli) => {
  const wiki = subcommand(program, "wiki", "List, search and show the Wiki's notes.", "search release steps");

  subcommand(wiki, "list", "List every note.", "--rebuild")
    .option("--rebuild", "First rebuild the index from the files.")
    .option("--json", "Print JSON.")
    .action(async ({ rebuild, json }: Flags) => {
      const { folder, notes } = await cli.client().call("wiki.list", { rebuild });
      if (json) return writeJson({ folder, notes });
      const rows = notes.map(({ path, title, updatedAt }) => [path, localTime(updatedAt), title]);
      return writeOut(table(rows) || plain(`There are no notes yet. They are Markdown files in ${folder}.\n`));
    });

  subcommand(wiki, "search <words...>", "List the notes that have all of these words.", "release checklist")
    .option("--json", "Print JSON.")
    .action(async (words: string[], { json }: Flags) => {
      const { hits } = await cli.client().call("wiki.search", { query: words.join(" ") });
      if (json) return writeJson({ hits });
      const found = hits.map(({ path, excerpt }) => `${plainLine(path, 1_000)}\n  ${plainLine(excerpt, 500)}\n`);
      return writeOut(found.join("") || "No note has all of those words.\n");
    });

  subcommand(wiki, "show <path>", "Show a note's text.", "home.md")
    .option("--at <version>", "Show this earlier version.")
    .option("--json", "Print JSON, with the note's links and backlinks.")
    .action(async (path: string, { at, json }: Flags) => {
      const note = await cli.client().call("wiki.read", { path, version: at });
      return json ? writeJson(note) : writeOut(`${plain(note.text).trimEnd()}\n`);
    });

  subcommand(
    wiki,
    "versions <path>",
    "List the earlier versions of a note. This also works for a removed note.",
    "home.md",
  ).action(async (path: string) => {
    const { versions } = await cli.client().call("wiki.versions", { path });
    const rows = versions.map(({ version, replacedAt, bytes }) => [
      version,
      `until ${localTime(replacedAt)}`,
      `${bytes} bytes`,
    ]);
    return writeOut(table(rows) || "It has no earlier versions.\n");
  });
};
