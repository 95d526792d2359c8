/** Parses the command line, runs a subcommand or the terminal, and exits. */
import { Command, CommanderError } from "commander";
import { messageOf } from "../../lib/errors.ts";
import { firstSentence } from "../../lib/text.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { type Cli, EXIT, exitCodeOf } from "../../ui/cli/subcommand.ts";
import { stdoutFailure, writeJson } from "../../ui/output.ts";
import { plain } from "../../ui/plain.ts";

/** Filled in by the build, so that the terminal can draw its first frame before the features load. */
declare const SUBCOMMAND_NAMES: string[];

export async function main(args: string[], version: string): Promise<never> {
  let runtime: Runtime | undefined;
  const outcome = { exitCode: EXIT.completed };

  const program = new Command("xagent")
    .description("Xingular Agent: a coding agent that can be left alone.")
    .version(version, undefined, "Print the version.")
    .helpOption(undefined, "Show this help.")
    .configureHelp({ subcommandDescription: (command) => firstSentence(command.description()) })
    .enablePositionalOptions()
    .showHelpAfterError("(add --help for usage)")
    .exitOverride();

  const [first = ""] = args;
  // Completions are made from the whole tree, as help is.
  const isNamed = SUBCOMMAND_NAMES.includes(first) && first !== "completions";
  const wantsHelp = first === "help" || first === "completions" || args.includes("--help") || args.includes("-h");
  if (!isNamed || first === "run") {
    program.configureOutput({
      outputError(text, write) {
        // Commander cannot wait for an `import()`, and only a mistake needs the table.
        const { withAdvice }: typeof import("./habits.ts") = require("./habits.ts");
        write(withAdvice(text, args));
      },
    });
  }
  if (isNamed || wantsHelp) {
    const [{ openRuntime }, { FEATURES }, { addSubcommands }] = await Promise.all([
      import("../../runtime/runtime.ts"),
      import("../features.ts"),
      import("./subcommands.ts"),
    ]);
    const open: Cli["runtime"] = (options) => (runtime ??= openRuntime(FEATURES, options));
    const client: Cli["client"] = (options) => open(options).connect();
    const cli = Object.assign(outcome, { runtime: open, client });
    await addSubcommands(program, cli, isNamed ? [first] : undefined);
  }
  // The terminal draws before it loads the runtime, so it opens its own.
  if (!isNamed) (await import("./terminal.ts")).add(program, outcome, args, SUBCOMMAND_NAMES);

  try {
    const bound = args.includes("--worktree") ? (await import("./session-flags.ts")).bindWorktreeName(args) : args;
    await program.parseAsync(bound, { from: "user" });
  } catch (error) {
    // Commander has printed its own errors, and also throws to end --help.
    if (error instanceof CommanderError) {
      outcome.exitCode = error.exitCode === 0 ? EXIT.completed : EXIT.usage;
    } else {
      console.error("%s", `xagent: ${plain(messageOf(error))}`);
      outcome.exitCode = exitCodeOf(error);
    }
    if (outcome.exitCode !== EXIT.completed && promisesResultLine(args)) {
      // Closed first, so that no event can follow the result line.
      await runtime?.close();
      await writeJson((await import("../../ui/cli/follow-run.ts")).failureResult(error));
    }
  }
  await runtime?.close();
  const lost = stdoutFailure();
  if (lost) console.error("%s", `xagent: stdout could not be written (${lost}), so the output is incomplete.`);
  // A hang-up takes the terminal with it, and stays the cause.
  process.exit(lost && outcome.exitCode !== EXIT.SIGHUP ? EXIT.failed : outcome.exitCode);
}

/** `run --json` always ends with one result line, however early it fails. */
function promisesResultLine(args: string[]): boolean {
  const options = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  const startsRun = args[0] === "run" || args[0] === "review" || (args[0] === "runs" && options.includes("continue"));
  return startsRun && options.includes("--json");
}
