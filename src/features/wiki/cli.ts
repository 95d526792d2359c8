/** `xagent wiki`. */
import { type AddSubcommand, example } from "../../ui/cli/subcommand.ts";
import { localTime, table, writeJson, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";

interface Flags {
  json?: boolean;
  rebuild?: boolean;
  at?: string;
}

export const add: AddSubcommand = (program, cli) => {
  const wiki = program
    .command("wiki")
    .description("list, search and show the Wiki's notes")
    .addHelpText(...example("wiki search release steps"));

  wiki
    .command("list", { isDefault: true })
    .addHelpText(...example("wiki list --rebuild"))
    .description("every note")
    .option("--rebuild", "first make the index anew from the files")
    .option("--json", "as JSON")
    .action(async ({ rebuild, json }: Flags) => {
      const { folder, notes } = await cli.client().call("wiki.list", { rebuild });
      if (json) return writeJson({ folder, notes });
      const rows = notes.map(({ path, title, updatedAt }) => [path, localTime(updatedAt), title]);
      return writeOut(table(rows) || plain(`There are no notes yet. They are Markdown files in ${folder}.\n`));
    });

  wiki
    .command("search <words...>")
    .addHelpText(...example("wiki search release checklist"))
    .description("the notes that have all of these words")
    .option("--json", "as JSON")
    .action(async (words: string[], { json }: Flags) => {
      const { hits } = await cli.client().call("wiki.search", { query: words.join(" ") });
      if (json) return writeJson({ hits });
      const found = hits.map(({ path, excerpt }) => `${plainLine(path, 1_000)}\n  ${plainLine(excerpt, 500)}\n`);
      return writeOut(found.join("") || "No note has all of those words.\n");
    });

  wiki
    .command("show <path>")
    .addHelpText(...example("wiki show home.md"))
    .description("a note's text")
    .option("--at <version>", "as it was before")
    .option("--json", "as JSON, with its links and backlinks")
    .action(async (path: string, { at, json }: Flags) => {
      const note = await cli.client().call("wiki.read", { path, version: at });
      return json ? writeJson(note) : writeOut(`${plain(note.text).trimEnd()}\n`);
    });

  wiki
    .command("versions <path>")
    .addHelpText(...example("wiki versions home.md"))
    .description("the texts that a note had before, also one that was removed")
    .action(async (path: string) => {
      const { versions } = await cli.client().call("wiki.versions", { path });
      const rows = versions.map(({ version, replacedAt, bytes }) => [
        version,
        `until ${localTime(replacedAt)}`,
        `${bytes} bytes`,
      ]);
      return writeOut(table(rows) || "It has no earlier versions.\n");
    });
};
