import { Command } from "commander";
import { addSubcommands } from "../app/cli/subcommands.ts";
import { add as addTerminal } from "../app/cli/terminal.ts";

/** Every command and subcommand, by the words that name it after `xagent`. */
export async function commandTree(): Promise<Map<string, Command>> {
  const program = new Command("xagent");
  const refuse = () => {
    throw new Error("Describing a command opens no runtime.");
  };
  const cli = { exitCode: 0, runtime: refuse, client: refuse };
  await addSubcommands(program, cli);
  addTerminal(program, cli, [], []);
  const tree = new Map([["", program]]);
  for (const [path, { commands }] of tree)
    for (const inner of commands) tree.set(`${path} ${inner.name()}`.trim(), inner);
  return tree;
}

/** What the `xagent …` lines of a text use that the tree does not have. */
export function unknownFlags(tree: Map<string, Command>, text: string): string[] {
  return [...text.matchAll(/\bxagent ((?:[a-z]+\b ?){0,2})([^|;#\n]*)/g)].flatMap(([line, words = "", rest = ""]) => {
    const command = tree.get(words.trim()) ?? tree.get(words.split(" ")[0] ?? "");
    if (!command) return [line];
    // A group's flags may be those of its default subcommand.
    const known = [command, ...command.commands].flatMap(({ options }) => options.map(({ long }) => long));
    const used = rest.replace(/".*?"|'.*?'|(^| )-- .*/g, "").match(/(?<=[ []|^)--[a-z-]+/g) ?? [];
    return used.filter((flag) => !["--help", "--version", ...known].includes(flag)).map((flag) => `${words} ${flag}`);
  });
}
