/** Runs a command to its end, and says how it went. */
import type { Command } from "../../core/sandbox/command.ts";
import { firstLine } from "../../core/text/cut.ts";
import type { RunningContext, ToolOutput } from "../../core/tool.ts";
import { unlessAborted } from "../../core/wait.ts";
import { Shell, type Started } from "./shell.ts";

/** Waits at most `ms`, and no longer than the run lasts. */
export async function waitAtMost(event: Promise<unknown>, ms: number, signal: AbortSignal) {
  const { promise: timeUp, resolve } = Promise.withResolvers<void>();
  const timer = setTimeout(resolve, ms);
  await unlessAborted(Promise.race([event, timeUp]), signal).catch(() => {});
  clearTimeout(timer);
}

function leftoversNote(names: string[]): string | undefined {
  if (names.length === 0) return undefined;
  const listed = firstLine([...new Set(names)].join(", "), 200);
  return `Still running when the shell exited, and so killed: ${listed}. To keep a server, run it in the foreground with background: true.`;
}

/** The output so far, then a line in brackets for each thing that the harness has to add. */
export async function report(started: Started, state: string | undefined, failed: boolean, context: RunningContext) {
  const { run, maxChars } = context;
  const { command, exitCode = null } = started;
  const { text, savedTo } = started.output.take(maxChars, exitCode !== null);
  const findings = started.takeFindings();
  const { refused, guarded, programs, leftovers } = findings;
  const hint =
    refused.length + guarded.length + programs.length > 0
      ? (await import("./hints.ts")).explainRefusals(findings, command, failed, run)
      : undefined;
  const said = [
    state,
    hint,
    started.wasStopped ? undefined : leftoversNote(leftovers),
    Shell.of(run).reportRepairs(run),
  ];
  const notes = said.flatMap((note) => (note ? [`[${note}]`] : []));
  const body = notes.length === 0 || text === "" || text.endsWith("\n") ? text : `${text}\n`;
  const details = { exitCode, scope: command.scope, savedTo, mayWorkOutside: hint && failed ? true : undefined };
  return { text: body + notes.join("\n"), isError: failed || guarded.some(({ wasDropped }) => wasDropped), details };
}

export async function runInForeground(command: Command, seconds: number, context: RunningContext): Promise<ToolOutput> {
  const { run } = context;
  const started = await Shell.of(run).start(command, run, context.output);
  await waitAtMost(started.ended, seconds * 1000, run.signal);
  if (started.exitCode !== undefined) {
    const outcome = `exit ${started.exitCode}`;
    const failed = started.exitCode !== 0;
    return { ...(await report(started, failed ? outcome : undefined, failed, context)), outcome };
  }

  const timedOut = !run.signal.aborted;
  started.stop();
  await started.ended;
  const state = timedOut
    ? `timed out after ${seconds} s, and was stopped. Give a longer timeout, or use background for what never ends.`
    : "interrupted, and stopped part-way";
  const { details, ...output } = await report(started, state, true, context);
  return {
    ...output,
    details: { ...details, exitCode: null, timedOut },
    outcome: timedOut ? "timed out" : "interrupted",
  };
}
