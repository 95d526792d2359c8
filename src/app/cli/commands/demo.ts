import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../../lib/errors.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { Result } from "../../../runtime/method-table.ts";
import { followRun } from "../../../ui/cli/follow-run.ts";
import { type AddSubcommand, type Cli, EXIT, example } from "../../../ui/cli/subcommand.ts";

export const add: AddSubcommand = (program, cli) => {
  program
    .command("demo")
    .description("watch a recorded model fix a failing test, with no key and no network")
    .option("--keep", "keep the scratch project afterwards")
    .addHelpText(...example("demo"))
    .action(async (flags: { keep?: boolean }) => {
      cli.exitCode = await demo(cli, !!flags.keep);
    });
};

async function demo(cli: Cli, keep: boolean): Promise<number> {
  const { openDemoScreen } = await import("../demo-screen.ts");
  const scratch = makeScratch();
  if (!keep) process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  // In a home of its own, the person's config cannot disturb the demo, and the demo leaves no session behind.
  process.env.XAGENT_HOME = join(scratch, "home");
  const runtime = cli.runtime();
  const prepared = await runtime.connect().call("demo.prepare", { parent: scratch });

  const screen = openDemoScreen(prepared.run);
  const exitCode = await followRun(
    runtime,
    false,
    (client) => client.call("sessions.run", { ...prepared.run, permission: "auto", effort: "medium" }),
    screen.show,
  );
  const wasSignalled = exitCode >= EXIT.SIGHUP;
  if (wasSignalled) return exitCode;
  const failure = whyFailed(prepared, screen.commands, exitCode);
  screen.close(failure, keep);
  return exitCode || (failure ? EXIT.failed : EXIT.completed);
}

function makeScratch(): string {
  try {
    return mkdtempSync(join(tmpdir(), "xagent-"));
  } catch (error) {
    throw new XagentError(
      "storage",
      `The demo needs a scratch folder (${messageOf(error)}). Set TMPDIR to a writable one.`,
    );
  }
}

/** The verdict rests on what the commands did, since the recording would say the same whatever happened. */
function whyFailed(
  demo: Result<"demo.prepare">,
  commands: { command: string; succeeded: boolean }[],
  exitCode: number,
) {
  const tests = commands.filter(({ command }) => command === demo.testCommand);
  if (exitCode !== EXIT.completed) return "The run did not reach its end.";
  if (tests.length === 0) return "The test could not be run.";
  if (!tests.at(-1)?.succeeded) return "The test still fails.";
  if (existsSync(demo.outsideFile)) return "The test passes, but the sandbox did not stop the write outside.";
  return undefined;
}
