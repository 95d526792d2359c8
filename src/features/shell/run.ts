/** Runs a command to its end, and says how it went. */
import { flagFor } from "../../agent/permissions.ts";
import type { ToolOutput } from "../../agent/tool.ts";
import { firstLine } from "../../lib/text.ts";
import { unlessAborted } from "../../lib/wait.ts";
import type { Run } from "../../runtime/feature.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import type { Command } from "../../sandbox/command.ts";
import { ANY_HOST, isRestricted, netGrant } from "../../sandbox/network/rules.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import { Shell, type Started } from "./shell.ts";

const SHORTEST_WAIT_MS = 50;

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

/** Without the supervisor nothing says what was refused, so this is said beside the first failure. */
async function whyOffline({ scope, boundary, grants }: Command, run: Run): Promise<string | undefined> {
  const { advised } = Shell.of(run);
  const grant = netGrant(ANY_HOST);
  if (scope !== "workspace" || !isRestricted(boundary) || grants.includes(grant) || advised.has(grant))
    return undefined;
  const { holdsNetwork, supervises } = await findSandbox(run.services.env);
  if (supervises) return undefined;
  advised.add(grant);
  if (holdsNetwork)
    return `A program that ignores HTTPS_PROXY reaches only loopback, unless it has the grant ${grant}.`;
  const why = "The sandbox cannot tell hosts apart on this machine, so commands have no network";
  if (!run.config.attended) run.notice("warning", "sandbox_refused", `${why}. To open it, pass ${flagFor(grant)}.`);
  return `${why} unless they have the grant ${grant}.`;
}

/** The output so far, then a line in brackets for each thing that the harness has to add. */
export async function report(started: Started, state: string | undefined, failed: boolean, context: RunningContext) {
  const { run, maxChars } = context;
  const { command, exitCode = null } = started;
  const { text, savedTo } = started.output.take(maxChars, exitCode !== null);
  const findings = started.takeFindings();
  const hosts = started.connections.report() ?? (failed ? await whyOffline(command, run) : undefined);
  const { refused, guarded, programs, leftovers, keptOwners } = findings;
  const hint =
    refused.length + guarded.length + programs.length > 0
      ? (await import("./hints.ts")).explainRefusals(findings, command, failed, run)
      : undefined;
  const said = [
    state,
    hosts,
    hint,
    keptOwners && "The sandbox gives no file to another owner or group, so that part was left out.",
    started.wasStopped ? undefined : leftoversNote(leftovers),
    Shell.of(run).takeRepairs(),
  ];
  const notes = said.flatMap((note) => (note ? [`[${note}]`] : []));
  const body = notes.length === 0 || text === "" || text.endsWith("\n") ? text : `${text}\n`;
  const details = { exitCode, scope: command.scope, savedTo, mayWorkOutside: hint && failed ? true : undefined };
  return { text: body + notes.join("\n"), isError: failed || guarded.some(({ wasDropped }) => wasDropped), details };
}

export async function runInForeground(command: Command, seconds: number, context: RunningContext): Promise<ToolOutput> {
  const { run } = context;
  const started = await Shell.of(run).start(command, context, "command", context.output);
  const deadline = performance.now() + seconds * 1000;
  const msLeft = () => deadline + started.connections.waitedMs - performance.now();
  while (started.exitCode === undefined && !run.signal.aborted && msLeft() > 0) {
    await waitAtMost(started.ended, Math.max(msLeft(), SHORTEST_WAIT_MS), run.signal);
  }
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
