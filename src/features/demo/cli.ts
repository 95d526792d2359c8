/** `xagent demo`. */

import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { styleText } from "node:util";
import { intro, log, outro } from "@clack/prompts";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { Result } from "../../runtime/method-table.ts";
import { followRun } from "../../ui/cli/follow-run.ts";
import { type AddSubcommand, type Cli, EXIT, subcommand } from "../../ui/cli/subcommand.ts";
import { callSummary, subjectOf } from "../../ui/conversation-words.ts";
import { plain } from "../../ui/plain.ts";

export const add: AddSubcommand = (program, cli) => {
  subcommand(program, "demo", "Watch a recorded model fix a failing test, with no key and no network.")
    .option("--keep", "Keep the scratch project afterwards.")
    .action(async (flags: { keep?: boolean }) => {
      cli.exitCode = await demo(cli, !!flags.keep);
    });
};

async function demo(cli: Cli, keep: boolean): Promise<number> {
  const scratch = makeScratch();
  if (!keep) process.once("exit", () => rmSync(scratch, { recursive: true, force: true }));
  // In a home of its own, the person's config cannot disturb the demo, and the demo leaves no session behind.
  const home = makePrivateFolder(join(scratch, "home"));
  writeFileSync(join(home, "config.json"), JSON.stringify({ otherAgents: false }));
  process.env.XAGENT_HOME = home;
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

// Shows the demo's run in more detail than `xagent run` would: each call with what it really gave back.

/** The whole run takes a fraction of a second, which is too fast to follow. */
const PAUSE_MS = 450;

const dim = (text: string) => styleText("dim", text);

function openDemoScreen({ prompt, cwd }: { prompt: string; cwd: string }) {
  const calls = new Map<string, RunEvent<"tool.started">>();
  const commands: { command: string; succeeded: boolean }[] = [];

  let isPaced = process.stdout.isTTY;
  process.once("SIGINT", () => {
    isPaced = false;
  });
  // A reader that has gone, such as `head`, is no fault.
  process.stdout.on("error", () => {});

  intro("xagent demo");
  log.info(
    "The model's side of this run is a recording: no key, no network.\nThe tools, the sandbox and the test are real, in a scratch project.",
  );
  log.message(`${styleText("bold", "Request:")} ${prompt}`);

  async function show(event: RunEvent) {
    if (event.type === "tool.started") calls.set(event.callId, event);
    if (event.type === "message.completed") log.message(`${dim("Recording:")} ${plain(event.text)}`);
    if (event.type === "checklist.updated") log.message(dim(checklistLine(event)));
    if (event.type === "tool.refused") log.error(plain(`${event.tool} was refused. ${event.reason}`));
    if (event.type === "run.settled" && event.terminalReason) log.error(plain(event.terminalReason));
    if (event.type !== "tool.completed") return;
    const call = calls.get(event.callId);
    if (!call || call.display?.kind === "status") return;

    if (call.display?.kind === "execute")
      commands.push({ command: subjectOf(call.display), succeeded: !event.isError });
    const lines = [styleText("bold", callSummary(call)), ...outputLines(event)];
    log[event.isError ? "warn" : "step"](lines.join("\n"));
    if (isPaced) await Bun.sleep(PAUSE_MS);
  }

  function close(failure: string | undefined, kept: boolean) {
    if (failure) log.error(failure);
    else log.success("The test passes now, and the sandbox stopped the write outside the project.");
    if (kept) log.info(plain(`The project is kept in ${cwd}`));
    outro(
      failure
        ? "`xagent doctor` checks what works on this machine."
        : 'Next, with a real model: `xagent login`, then `xagent run --auto "your task"`',
    );
  }

  return { show, close, commands };
}

const checklistLine = ({ items }: RunEvent<"checklist.updated">) =>
  items.map(({ text, status }) => `[${{ pending: " ", in_progress: ">", done: "x" }[status]}] ${text}`).join("  ");

function outputLines({ details: { diff }, text }: RunEvent<"tool.completed">): string[] {
  const output = typeof diff === "string" ? diff.slice(diff.indexOf("@@")) : text;
  const columns = Math.max(40, (process.stdout.columns || 100) - 6);
  return Bun.wrapAnsi(plain(output).replaceAll("\t", "  ").trimEnd(), columns, { trim: false })
    .split("\n")
    .map((line) => `  ${styleText(/^(\+|ok )/.test(line) ? "green" : /^(-|FAIL )/.test(line) ? "red" : "dim", line)}`);
}
