/** Runs the check, and says whether it passed on the workspace as it is left. */

import { dirname, relative } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { cutMiddle, listSome } from "../../lib/text.ts";
import type { Check } from "../../protocol/records.ts";
import type { Run } from "../../runtime/feature.ts";
import { learnSecretsOf } from "../../runtime/secrets.ts";
import { grantNames } from "../../sandbox/boundary/grants.ts";
import { resultOf, Shell, waitForExit } from "../shell/index.ts";
import { startRecording } from "../undo/index.ts";
import { compareWithBaseline, recordBaseline, statesNow, storedBaseline } from "./baseline.ts";
import { DEFAULT_SECONDS, untilSecondsKey } from "./config.ts";
import { FailureLines } from "./failure-lines.ts";
import { changedBetween, type FileStates } from "./workspace.ts";

const MAX_OUTPUT_CHARS = 8_000;

export interface Outcome extends Check {
  output: string;
  /** The workspace just before the check, and just after it. */
  before: FileStates;
  after: FileStates;
  /** The protected files and scripts that are not as they were at the start. */
  tampered: string[];
}

export async function runCheck(run: Run): Promise<Outcome> {
  const { until: command = "" } = run.config;
  using _waiting = run.waitingFor("tool");
  const baseline = storedBaseline(run) ?? (await recordBaseline(run));
  const read = () => statesNow(run, baseline);
  const hadJobs = jobsOf(run).length > 0;
  const before = await read();
  const startedAt = Date.now();
  let result = await execute(run);
  // The check may need the run's server, so jobs are stopped only after it. Then none can undo a pass.
  if (result.exitCode === 0) await stopJobs(run, "own");
  let after = await read();

  const { written } = result;
  const isByCheck = (path: string): boolean => path !== "." && (written.has(path) || isByCheck(dirname(path)));
  const byJobs = hadJobs ? changedBetween(before, after).filter((path) => !isByCheck(path)) : [];
  if (result.exitCode === 0 && byJobs.length > 0) {
    await stopJobs(run, "all");
    result = await execute(run);
    result.output += `\n[A job changed ${listSome(byJobs, 5)} during the check, so the jobs were stopped and the check was run again. A job that the check needs must write only to $TMPDIR.]`;
    after = await read();
  }

  const { exitCode } = result;
  const passedAt = exitCode === 0 ? startedAt : undefined;
  const { tampered, touched } = await compareWithBaseline(run, baseline, { before, after, passedAt });
  const remark = `\n[The check does not count until these are as they were at the start: ${listSome(tampered, 10)}]`;
  const output = (result.output + (tampered.length > 0 ? remark : "")).trim();
  const check = { command, passed: exitCode === 0 && tampered.length === 0, exitCode, touched, output };
  run.emit({ type: "check.completed", ...check });
  return { ...check, before, after, tampered };
}

/** As a command of the model's is run, with the grants that the person gave in advance. `written` is from the root. */
export async function execute(run: Run) {
  const { until: text = "", workingDirectory: cwd, sandbox: boundary, allow } = run.config;
  const grants = grantNames(boundary).filter((name) => allow.includes(name));
  const command = { text, scope: "workspace", grants, cwd, boundary, isCheck: true } as const;
  const call = { run, callId: newId("call"), maxChars: Math.min(MAX_OUTPUT_CHARS, run.window.resultChars) };
  const seconds = timeLimit(run);
  const written = new Set<string>();
  const failures = new FailureLines();
  // Before and after, as for a tool call: the check may print a secret that is there, or one that it has written.
  const learnSecrets = () => learnSecretsOf({ kind: "workspace", command: text }, run);
  await learnSecrets();
  // A check may format or generate files, and the first one runs before any call.
  await startRecording(run);
  run.emit({ type: "check.started", command: text });
  try {
    const started = await Shell.of(run).start(
      command,
      call,
      "command",
      (_, plain) => failures.push(plain),
      ({ path, from = path }) => {
        for (const each of [path, from]) written.add(relative(boundary.root, each));
      },
    );
    await waitForExit(started, seconds, run.signal);
    const { exitCode = null } = started;
    if (exitCode === null) started.stop();
    await started.ended;
    await learnSecrets();
    run.signal.throwIfAborted();
    const state = exitCode === null ? `timed out after ${seconds} s, and was stopped` : undefined;
    const { text: shown, details } = await resultOf(started, state, exitCode !== 0, call);
    const output = exitCode !== 0 && details.savedTo ? failures.prependMissing(shown) : shown;
    return { exitCode, output: run.services.redactor.maskOwn(output), written };
  } catch (error) {
    run.signal.throwIfAborted();
    return { exitCode: null, output: `[It could not be run: ${cutMiddle(messageOf(error), 500)}]`, written };
  }
}

/** A check that hangs fails, before the run would count as stalled or has used all its time. */
function timeLimit({ config: { limits }, services }: Run): number {
  const own = untilSecondsKey.read(services.userConfig()) ?? DEFAULT_SECONDS;
  return Math.min(
    own,
    ...[limits.toolStallSeconds * 0.9, limits.minutes * 60].filter((limit) => limit > 0).map(Math.ceil),
  );
}

/** The session's live jobs that can change this workspace. */
const jobsOf = (run: Run) =>
  [...Shell.of(run).jobs].filter(
    ([
      ,
      {
        started: { command, exitCode },
      },
    ]) => exitCode === undefined && command.scope !== "read" && command.boundary.root === run.config.sandbox.root,
  );

/** A run shares its boundary with its subagents and its slices, and with no other run. */
async function stopJobs(run: Run, which: "own" | "all") {
  const jobs = jobsOf(run).filter(
    ([, { started }]) => which === "all" || started.command.boundary === run.config.sandbox,
  );
  if (jobs.length === 0) return;
  for (const [, { started }] of jobs) started.stop();
  await Promise.all(jobs.map(([, { started }]) => started.ended));
  const names = jobs.map(([id]) => id).join(", ");
  run.notice("info", "jobs_stopped", `Stopped ${names}, so that the workspace stays as it was checked.`);
}
