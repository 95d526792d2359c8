/** `xagent [prompt]`, which is what is left when no subcommand is named. */
import type { Command } from "commander";
import { withinOneEdit } from "../../lib/text.ts";
import { type Cli, example, usageError } from "../../ui/cli/subcommand.ts";
import type { Launch } from "../terminal/open.ts";
import { addSessionFlags, chooseSession, runOptionsOf, type SessionFlags } from "./session-flags.ts";

export function add(program: Command, cli: Pick<Cli, "exitCode">, args: string[], subcommands: string[]) {
  addSessionFlags(program)
    .option("--remote-control", "Show a QR code that pairs a phone with the session.")
    .argument("[prompt...]", "With no subcommand, xagent opens the terminal. This is your first request there.")
    .addHelpText(...example("--auto 'make the failing test pass'"))
    .helpCommand(args[0] === "help")
    .action(async (words: string[], flags: SessionFlags & { remoteControl?: boolean }) => {
      if (!args.includes("--")) await refuseMistypedCommand(words, [...subcommands, "help"]);
      await launchTerminal(cli, {
        prompt: words.join(" ").trim(),
        flags: runOptionsOf(flags),
        remoteControl: flags.remoteControl ?? false,
        accountState: flags.accountState,
        chooseSession: (client) => chooseSession(client, flags),
      });
    });
}

export async function launchTerminal(
  cli: Pick<Cli, "exitCode">,
  launch: Pick<Launch, "accountState" | "chooseSession"> & Partial<Launch>,
) {
  if (!process.stdin.isTTY || !process.stdout.isTTY || process.env.TERM === "dumb") {
    throw usageError('The terminal needs a tty. In a script or a pipe, use: xagent run "your request"');
  }
  const { openTerminal } = await import("../terminal/open.ts");
  const defaults = { prompt: "", flags: {}, remoteControl: false };
  await openTerminal({ ...defaults, ...launch }, cli);
}

/** A prompt costs money, so what looks like a try at a command is not sent as one. */
async function refuseMistypedCommand(words: string[], names: string[]) {
  const [first = ""] = words;
  const meant = names.includes(first) ? first : names.find((name) => withinOneEdit(first.toLowerCase(), name));
  const asPrompt = "To send it as a prompt, put -- before it.";
  if (meant === first) throw usageError(`Flags go after the command, as in: xagent ${first} --help. ${asPrompt}`);
  const advice = /^[a-z-]+$/.test(first) && (await import("./habits.ts")).adviceForCommand(words);
  if (advice) throw usageError(`There is no command ${first}.\n${advice}\n${asPrompt}`);
  if (meant) throw usageError(`There is no command ${first}. Did you mean \`xagent ${meant}\`? ${asPrompt}`);
}
