/** A command that goes on in the background: starting it, waiting for it, typing into it and stopping it. */
import type { Effect, ToolOutput } from "../../agent/tool.ts";
import { firstLine, tail } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { RunningContext } from "../../runtime/tool.ts";
import { type Command, confinementOf } from "../../sandbox/command.ts";
import { resultOf } from "./result.ts";
import { type Job, Shell, waitAtMost } from "./shell.ts";
import type { JobInput } from "./tools.ts";

const MAX_JOBS = 16;
/** Long enough for a job that cannot start to say so in the result that announces it. */
const JOB_START_MS = 250;
/** A model that asks a quiet job for output is waiting for some. */
const QUIET_JOB_MS = 2_000;
/** After typing, the answer counts as whole once the job has printed nothing for this long. */
const PAUSE_MS = 400;
const WAIT_SECONDS = 300;
const RECENT_CHARS = 100_000;

const hasEnded = ({ started }: Job) => started.exitCode !== undefined;

async function jobResult(id: string, job: Job, context: RunningContext, remark = ""): Promise<ToolOutput> {
  const { exitCode, wasStopped } = job.started;
  const running = !hasEnded(job);
  if (!running && job.notifyTranscript === context.run.transcriptId) job.notifyTranscript = undefined;
  const outcome = running ? "running" : wasStopped ? "stopped" : `exit ${exitCode}`;
  const failed = !running && !wasStopped && exitCode !== 0;
  const { details, ...output } = await resultOf(job.started, `${id}: ${outcome}${remark}`, failed, context);
  return { ...output, details: { ...details, jobId: id, running }, outcome };
}

const listJobs = ({ jobs }: Shell) =>
  [...jobs].map(([id, { started }]) => `${id} (${firstLine(started.command.text, 60)})`).join(", ");

function findJob(id: string, run: Run): Job {
  const shell = Shell.of(run);
  const job = shell.jobs.get(id);
  if (job) return job;
  const known = shell.jobs.size > 0 ? `Use one of: ${listJobs(shell)}.` : "Jobs end when the agent's process exits.";
  throw new Error(`This session has no job ${id}. ${known}`);
}

/** Until `holds`, the job's end or the time limit. It is asked each time that the job prints. */
async function waitUntil(job: Job, holds: () => boolean, ms: number, signal: AbortSignal) {
  const { promise: held, resolve } = Promise.withResolvers<void>();
  const listener = () => holds() && resolve();
  job.listeners.add(listener);
  listener();
  await waitAtMost(Promise.race([held, job.started.ended]), ms, signal);
  job.listeners.delete(listener);
}

export async function startJob(command: Command, context: RunningContext): Promise<ToolOutput> {
  const { run } = context;
  const shell = Shell.of(run);
  const oldestEnded = [...shell.jobs].find(([, job]) => hasEnded(job));
  if (shell.jobs.size >= MAX_JOBS && oldestEnded) shell.jobs.delete(oldestEnded[0]);
  if (shell.jobs.size >= MAX_JOBS) throw new Error(`Too many jobs are running. Stop one first: ${listJobs(shell)}.`);

  const id = `job-${++shell.jobsStarted}`;
  const state = { notifyTranscript: run.transcriptId, recent: "", log: "", listeners: new Set<() => void>() };
  const started = await shell.start(command, context, "job", (_, text) => {
    state.recent += text;
    state.log += text;
    // From a line's start, since half of a secret would not be redacted.
    if (state.log.length > 2 * RECENT_CHARS) state.log = tail(state.log, RECENT_CHARS).replace(/^.*\n|^\S*/, "");
    for (const listener of state.listeners) listener();
    if (state.recent.length > 2 * RECENT_CHARS) state.recent = tail(state.recent, RECENT_CHARS);
  });
  const job: Job = Object.assign(state, { started, startedAt: new Date().toISOString() });
  shell.jobs.set(id, job);
  await waitAtMost(started.ended, JOB_START_MS, run.signal);
  return jobResult(id, job, context);
}

/** Typing into a shell or a REPL runs anything, so it needs what the job itself needed. */
export async function effectOfTyping({ id, text }: JobInput, run: Run): Promise<Effect> {
  const job = findJob(id, run);
  const { command, keyboard } = job.started;
  if (!keyboard) throw new Error(`${id} has no terminal. Start the command again with tty: true.`);
  const { grants } = await confinementOf(command, run.services);
  const why = `This is typed into ${firstLine(command.text, 200)}`;
  return { kind: command.scope, command: text, subject: `input:${command.text}`, grants, why };
}

/** A start's output counts too, since the model may ask for the start and the wait in one reply. */
async function waitFor(job: Job, { text, timeout = WAIT_SECONDS }: JobInput, signal: AbortSignal): Promise<string> {
  let isPrinted = false;
  function findText() {
    const at = text && !isPrinted ? job.recent.indexOf(text) : -1;
    if (text && at >= 0) [isPrinted, job.recent] = [true, job.recent.slice(at + text.length)];
    return isPrinted;
  }
  await waitUntil(job, findText, timeout * 1000, signal);
  const quoted = JSON.stringify(firstLine(text ?? "", 100));
  if (isPrinted) return `, and has printed ${quoted}`;
  if (signal.aborted) return "";
  const missed = text ? `, and has not printed ${quoted}` : "";
  return hasEnded(job) ? missed : ` after ${timeout} s${missed}`;
}

async function type(job: Job, { text = "", timeout }: JobInput, signal: AbortSignal): Promise<string> {
  if (hasEnded(job)) return ", so nothing was typed";
  job.recent = "";
  job.started.keyboard?.write(text.replace(/\r?\n/g, "\r"));
  const deadline = Date.now() + (timeout ? timeout * 1000 : QUIET_JOB_MS);
  // The terminal's echo is no answer.
  await waitUntil(job, () => !text.replaceAll("\r", "").startsWith(job.recent), deadline - Date.now(), signal);
  for (let seen = ""; seen !== job.recent && !hasEnded(job) && Date.now() < deadline; ) {
    seen = job.recent;
    await waitAtMost(job.started.ended, PAUSE_MS, signal);
  }
  return "";
}

export async function runJobAction(input: JobInput, context: RunningContext): Promise<ToolOutput> {
  const { id, action } = input;
  const { signal } = context.run;
  const job = findJob(id, context.run);
  if (action === "wait") return jobResult(id, job, context, await waitFor(job, input, signal));
  if (action === "input") return jobResult(id, job, context, await type(job, input, signal));
  if (action === "stop" && !hasEnded(job)) {
    job.started.stop();
    await job.started.ended;
  }
  await waitUntil(job, () => !job.started.output.isEmpty, QUIET_JOB_MS, signal);
  job.recent = "";
  return jobResult(id, job, context);
}
