/** Starts an unattended run, follows it slice after slice, and prints its result. */

import { fstatSync } from "node:fs";
import { CommanderError } from "commander";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { RunEvent } from "../../protocol/events.ts";
import { type Refusal, type RunRecord, STATUS_OF, type TerminalCode } from "../../protocol/records.ts";
import { addUsage, NO_USAGE, type Usage } from "../../protocol/usage.ts";
import type { Client } from "../../runtime/client.ts";
import type { Runtime } from "../../runtime/runtime.ts";
import { printNote, stdoutClosed, stdoutFailure, writeJson, writeOut } from "../output.ts";
import { slicesOf } from "../paging.ts";
import { plain } from "../plain.ts";
import { usageSummary, whyRunEnded } from "../words.ts";
import { narrate, openProgress, type Say } from "./progress.ts";
import { EXIT, isHangUpIgnored, onStopSignal } from "./subcommand.ts";

const WANTED_PERSON: Refusal["code"][] = ["needs_person", "outside_workspace"];
const TOLD_ON_STDERR = ["stdin_left_out", "sandbox_refused", "change_set_aside", "check_dropped", "attempt_left_out"];

/** Returns the exit code. `screen` shows the run in place of the usual progress, answer and closing lines. */
export async function followRun(
  runtime: Runtime,
  json: boolean,
  start: (client: Client) => Promise<{ runId: string }>,
  screen?: (event: RunEvent) => Promise<void>,
) {
  const say = json || screen ? undefined : await openProgress();
  const show = screen ?? (say ? narrate(say) : writeJson);
  const refusals: RefusedCall[] = [];
  const started = new Set<string>();
  const usages = new Map<string, Usage>();
  let hasLanded = false;

  const client = runtime.connect({
    async onEvent(event: RunEvent) {
      await show(event);
      // A person reading a script's log would not think to look for this among the events.
      if (json && event.type === "notice" && TOLD_ON_STDERR.includes(event.code)) printNote(event.text);
      if (event.type === "run.started") started.add(event.runId);
      if (event.type === "usage.updated") usages.set(event.runId, event.usage);
      if (event.type === "attempts.completed") hasLanded = event.attempts.some(({ landed }) => landed);
      if (event.type === "tool.refused") {
        const { callId, tool, code, reason, allowWith } = event;
        refusals.push({ callId, tool, code, reason, allowWith });
      }
    },
  });

  let signalExit: number | undefined;
  const stopped = Promise.withResolvers<string>();
  // Whoever starts a run under nohup means to leave.
  if (isHangUpIgnored()) runtime.markUnwatched();
  onStopSignal((signal) => {
    signalExit = EXIT[signal];
    stopped.resolve(`The run was interrupted by ${signal}.`);
  });
  void stdoutClosed.then(() =>
    stopped.resolve(stdoutFailure() ? "Its output could not be written." : "The reader of its output went away."),
  );

  const startedOrWhyNot = await Promise.race([start(client), stopped.promise]);
  if (typeof startedOrWhyNot === "string") {
    if (json) await writeJson(resultBeforeStart("aborted", startedOrWhyNot));
    return signalExit ?? EXIT.workLeft;
  }
  void stopped.promise.then((reason) => runtime.abortRuns(reason));

  await runtime.idle();
  let record = await client.call("runs.wait", { runId: startedOrWhyNot.runId });
  while (record.continuedAsRunId && started.has(record.continuedAsRunId)) {
    record = await client.call("runs.wait", { runId: record.continuedAsRunId });
  }
  const usage = [...usages.values()].reduce(addUsage, NO_USAGE);
  if (json) await writeJson(resultLine(record, refusals, usage));
  else if (!screen) await printAnswer(record);

  // Once an attempt has landed, what the attempts were refused is no work left.
  const wantedPerson = (hasLanded ? [] : refusals).filter(({ code }) => WANTED_PERSON.includes(code));
  const advice = adviceFor(wantedPerson);
  if (advice.length > 0 || say) report(say ?? (await openProgress()), record, advice, say && usage);

  return record.terminalCode === "aborted" && signalExit ? signalExit : exitCodeFor(record, wantedPerson.length > 0);
}

/** The same exit code for a settled run whose events were not followed. Its earlier slices and its subagents count. */
export async function exitCodeOfRun(client: Client, runId: string) {
  const record = await client.call("runs.find", { runId });
  const { sessionId } = record;
  const { runs } = await client.call("runs.list", { sessionId });
  const family = new Set(slicesOf(runs, runId));
  // Oldest first, so that a parent is known before its children.
  for (const run of runs.toReversed())
    if (family.has(run.parentRunId ?? "") && run.workspaceRoot === record.workspaceRoot) family.add(run.runId);
  const refused = await Promise.all(
    WANTED_PERSON.map((refusalCode) => client.call("runs.search", { sessionId, refusalCode })),
  );
  return exitCodeFor(
    record,
    refused.some(({ runs }) => runs.some((run) => family.has(run.runId))),
  );
}

function exitCodeFor(record: RunRecord, wantedPerson: boolean): number {
  if (record.status === "failed") return EXIT.failed;
  if (record.plan) return record.plan.outcome === "plan_ready" ? EXIT.completed : EXIT.workLeft;
  return record.status === "completed" && !wantedPerson ? EXIT.completed : EXIT.workLeft;
}

function printAnswer({ text, output, terminalCode }: RunRecord) {
  if (output !== null) return writeJson(output);
  if (!text.trim()) return;
  // Whatever reads stdout must not take a rejected reply for the answer.
  if (terminalCode === "invalid_output") return printNote(text);
  const answer = fstatSync(1).isCharacterDevice() ? plain(text) : text;
  return writeOut(answer.endsWith("\n") ? answer : `${answer}\n`);
}

function adviceFor(refusals: RefusedCall[]): string[] {
  const lines = refusals.flatMap(({ tool, allowWith }) =>
    allowWith ? [`A ${tool} call was refused because nobody could be asked. To allow it, pass ${allowWith}.`] : [],
  );
  return [...new Set(lines)];
}

/** Without `usage`, only the advice is given: a script has the rest in the result line. */
function report(say: Say, record: RunRecord, advice: string[], usage: Usage | undefined) {
  for (const line of advice) say("warn", line);
  if (!usage) return;
  if (record.status !== "completed") {
    say("error", whyRunEnded(record));
    say("info", `To go on: xagent runs continue ${record.runId}`);
  }
  say("info", `Session ${record.sessionId}${usage === NO_USAGE ? "" : `: ${usageSummary(usage)}`}`);
}

// The last line of `run --json`. There is always exactly one, however early the run fails.

type RefusedCall = Refusal & Pick<RunEvent<"tool.refused">, "callId" | "tool">;

/** `last` is the last slice. The refusals and the usage are those of the whole chain. */
function resultLine(last: Partial<RunRecord>, refusals: RefusedCall[] = [], usage = NO_USAGE) {
  const { runId = null, sessionId = null, status, terminalCode, terminalReason } = last;
  const { text = "", plan = null, output = null, check = null } = last;
  const ending = { status, terminalCode, terminalReason };
  return { type: "result", runId, sessionId, ...ending, text, plan, output, check, refusals, usage };
}

const resultBeforeStart = (terminalCode: TerminalCode, terminalReason: string) =>
  resultLine({ status: STATUS_OF[terminalCode], terminalCode, terminalReason });

export function failureResult(error: unknown) {
  const code =
    error instanceof XagentError ? error.code : error instanceof CommanderError ? "invalid_request" : "internal";
  return resultBeforeStart(code === "storage" || code === "internal" ? code : "invalid_request", messageOf(error));
}
