/** Finds what each name in protocol/built-in-commands.ts does: `/name` is the `command` in `commands/name.ts`. */
import type { Command } from "./command.ts";

// Eager, because a page must open before the keys that were typed after its command arrive.
export const COMMAND_FILES = import.meta.glob<Command>(["./commands/*.ts", "!**/*.test.ts"], {
  eager: true,
  import: "command",
});

/** `/wiki:` is in wiki.ts, and `/annotate:list` in annotate-list.ts. */
export const fileOf = (name: string) => `./commands/${name.replace(/:$/, "").replace(":", "-")}.ts`;

export function commandNamed(name: string): Command {
  const command = COMMAND_FILES[fileOf(name)];
  if (!command) throw new Error(`/${name} is listed, but ${fileOf(name)} exports no command.`);
  return command;
}
