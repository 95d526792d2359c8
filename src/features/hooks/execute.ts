/** Runs hooks' commands, in the sandbox or outside it, and reports those that fail. */

import { addAbortListener } from "node:events";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { cutMiddle, firstLine, shellWords } from "../../lib/text.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { type Program, startProgram } from "../../runtime/program.ts";
import { learnSecrets } from "../../runtime/secrets.ts";
import { warnPerson } from "../../runtime/warn.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { trustedPath } from "../../sandbox/boundary/trusted-path.ts";
import { findBash } from "../../sandbox/platform/sandbox.ts";
import { type Findings, isSupervised } from "../../sandbox/supervision.ts";
import { isHarmlessWrite } from "../../sandbox/toolchains/table.ts";
import { folderVariables, runCanEdit, withDataFolder } from "../trust/index.ts";
import { watchWork } from "../undo/index.ts";
import { type HookAnswer, readAnswer } from "./answer.ts";
import { commandOf, type Hook, type HookEvent, notifies, secondsOf } from "./load.ts";
import type { Invocation } from "./match.ts";

const MAX_NOTICE_CHARS = 2_000;
const EXIT_TIMEOUT_MS = 5_000;

const background = new Set<Promise<unknown>>();
const exiting = new AbortController();

/** Runs them in parallel. A failure is reported here, and is in the answer too. */
export async function runHooks(run: Run, invocations: Invocation[], signal = run.signal): Promise<HookAnswer[]> {
  const awaited = invocations.filter(({ hook }) => !hook.async);
  const asynchronous = invocations.filter(({ hook }) => hook.async);
  startInBackground(run, asynchronous);
  if (awaited.length === 0) return [];
  using _running = run.waitingFor("tool");
  const answers = await Promise.all(awaited.map((invocation) => runHook(run, invocation, signal)));
  const halt = answers.find(({ halt }) => halt)?.halt;
  const isStopping = awaited.some(({ hook }) => hook.event === "Stop" || hook.event === "SubagentStop");
  if (halt && !isStopping) run.stop({ code: "aborted", reason: `A hook stopped the run: ${halt}` });
  signal.throwIfAborted();
  return answers;
}

/** These hooks may outlive the run, as when one sends a notification that the run has ended. */
export function startInBackground(run: Run, invocations: Invocation[]) {
  for (const invocation of invocations) {
    const running: Promise<void> = runHook(run, invocation, exiting.signal)
      .then((answer) => keepLateAnswer(run, invocation.hook, answer))
      .finally(() => background.delete(running));
    background.add(running);
    if (invocation.hook.asyncRewake) run.once(wakingHooks).push(running);
  }
}

/** The `asyncRewake` hooks that a run has started. Each settles when its answer has been kept. */
export const wakingHooks = (): Promise<void>[] => [];

interface LateAnswer {
  event: HookEvent;
  text: string;
  wakes: boolean;
}

/** What background hooks have said and the model has not heard yet, by conversation. */
export const lateAnswers = new Map<string, LateAnswer[]>();

function keepLateAnswer(
  run: Run,
  { event, asyncRewake, rewakeMessage }: Hook,
  { block, context, message }: HookAnswer,
) {
  const wakes = asyncRewake && block !== undefined;
  const text = (wakes ? [rewakeMessage, block] : [context, message]).filter(Boolean).join("\n");
  if (!text || notifies(event)) return;
  lateAnswers.getOrInsert(run.transcriptId, []).push({ event, text, wakes });
  if (!wakes || !run.signal.aborted) return;
  const notice = `A ${event} hook has more for the model, which gets it with your next message: ${cutMiddle(block, MAX_NOTICE_CHARS)}`;
  warnPerson(run.services, run.config.workspaceRoot, "hook_message", notice);
}

/** @public */
export async function finishBackgroundHooks() {
  const timer = setTimeout(() => exiting.abort(), EXIT_TIMEOUT_MS);
  await Promise.all(background);
  clearTimeout(timer);
}

const hooksWarnedOf = () => new Set<Hook>();

const PERMISSION_MODES = { ask: "default", auto: "acceptEdits", full: "bypassPermissions" };

async function runHook(run: Run, { hook, fields }: Invocation, signal: AbortSignal): Promise<HookAnswer> {
  const { config, services } = run;
  const input = {
    hook_event_name: hook.event,
    session_id: run.sessionId,
    run_id: run.runId,
    // Scripts open it, and the real transcript is in the store.
    transcript_path: "/dev/null",
    cwd: config.workingDirectory,
    permission_mode: config.plan ? "plan" : PERMISSION_MODES[run.approvals.permission()],
    ...(config.subagent && { agent_id: run.runId, agent_type: config.subagent.profile ?? "general-purpose" }),
    ...fields,
  };
  let refused = "";
  const answer = await executeHook(hook, input, run, signal).then(
    async (exit) => {
      refused = exit.refused;
      await learnSecrets(run.project);
      // Masked before anything is cut, since half a key would not be recognised.
      const mask = (text: string) => services.redactor.maskOwn(text);
      return readAnswer(exit.code, mask(exit.stdout).trim(), mask(exit.stderr).trim());
    },
    (error): HookAnswer => ({ failure: messageOf(error) }),
  );
  if (signal.aborted) return {};
  if (answer.message && !hook.async) run.notice("info", "hook_message", cutMiddle(answer.message, MAX_NOTICE_CHARS));
  const title = `The ${hook.event} hook \`${firstLine(commandOf(hook), 80)}\` in ${hook.origin.path}`;
  if (answer.failure) {
    const failure = `${title} failed (${cutMiddle(answer.failure, MAX_NOTICE_CHARS)}).${sandboxAdvice(hook, run)}`;
    run.notice("warning", "hook_failed", failure);
    return { failure };
  }
  // Many scripts exit with 0 whatever happens, and would stop working unnoticed.
  const warned = run.project.once(hooksWarnedOf);
  if (refused && !warned.has(hook)) {
    warned.add(hook);
    const what = cutMiddle(refused, MAX_NOTICE_CHARS);
    run.notice("warning", "sandbox_refused", `${title} was not allowed to write ${what}.${sandboxAdvice(hook, run)}`);
  }
  return answer;
}

const MAX_OUTPUT_CHARS = 1_000_000;
/** What a hook changes at these events, such as formatting, is undone with the run's own changes. */
const UNDOABLE_EVENTS: HookEvent[] = ["PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop"];

/** Throws if it could not start or had to be stopped. */
async function executeHook(hook: Hook, input: JsonObject, run: Run, signal: AbortSignal) {
  const printed = { stdout: "", stderr: "" };
  const overLimit = new AbortController();
  const collect = (stream: keyof typeof printed) => (text: string) => {
    if (printed[stream].length + text.length <= MAX_OUTPUT_CHARS) printed[stream] += text;
    else overLimit.abort(new Error(`it printed over ${MAX_OUTPUT_CHARS} characters`));
  };
  signal.throwIfAborted();
  const program = programOf(hook, run);
  const work = { isSupervised: await isSupervised(program.scope, run.services), isHook: true };
  await using watcher = UNDOABLE_EVENTS.includes(hook.event) && !hook.async ? await watchWork(run, work) : undefined;
  const { ended, stop, takeFindings } = await startProgram(program, run.services, {
    onChange: async (change, otherNames) => watcher?.onChange(change, otherNames),
    onInput: (stdin) => stdin.end(`${JSON.stringify(input)}\n`),
    onOutput: collect("stdout"),
    onErrors: collect("stderr"),
  });

  const seconds = secondsOf(hook);
  const timer = setTimeout(() => overLimit.abort(new Error(`timed out after ${seconds} s`)), seconds * 1000);
  const either = AbortSignal.any([signal, overLimit.signal]);
  using _stopping = addAbortListener(either, () => stop());
  const code = await ended.finally(() => clearTimeout(timer));
  either.throwIfAborted();
  return { code, ...printed, refused: takeFindings ? refusedWrites(takeFindings()) : "" };
}

function programOf(hook: Hook, run: Run): Program {
  const { command, args } = hook;
  const context = contextOf(hook, run);
  const fill = (word: string) => word.replace(/\$\{(\w+)\}/g, (whole, name) => context.env[name] ?? whole);
  const words = shellWords(args ? [command, ...args].map(fill) : [findBash(), "--norc", "-c", command]);
  // Through real pipes: scripts open /dev/stdin and /dev/stderr, which fails on the agent's sockets.
  const text = `{ command -p cat 2>&- | ${words} 2>&1 >&3 3>&- | command -p cat >&2; exit \${PIPESTATUS[1]}; } 3>&1`;
  return { text, ...context };
}

// Where a hook runs, and what the person is told when the sandbox is in its way.

const MAX_NAMED = 3;

const isUnconfined = ({ origin, item, unconfined }: Hook) =>
  origin.source === "home" ? unconfined : item?.trust === "unconfined";

function scopeOf(hook: Hook, { config: { sandbox, plan } }: Run): Program["scope"] {
  const isEditable = runCanEdit(hook.origin, sandbox);
  // A plan run changes nothing, so a script in the workspace cannot write there, however it is trusted.
  if (plan && isEditable) return "read";
  if (isUnconfined(hook) || (notifies(hook.event) && !isEditable)) return "unconfined";
  return plan ? "read" : "workspace";
}

function contextOf(hook: Hook, run: Run): Omit<Program, "text"> {
  const { sandbox: boundary, workingDirectory } = run.config;
  const context = {
    scope: scopeOf(hook, run),
    boundary: withDataFolder(hook.origin, boundary),
    env: folderVariables(hook.origin, boundary),
  };
  if (!notifies(hook.event) || runCanEdit(hook.origin, boundary)) return { ...context, cwd: workingDirectory };
  // A notification needs the desktop, so it has no sandbox. It runs outside the project, where the model can put programs.
  const cwd = makePrivateFolder(join(boundary.home, "cache", "hooks"));
  return { ...context, cwd, env: { ...context.env, PATH: trustedPath(run.services, userFolders(boundary, [])) } };
}

/** Says how to let the hook out of the sandbox. Empty for one that runs outside it. */
function sandboxAdvice(hook: Hook, run: Run): string {
  const { origin, item } = hook;
  const scope = scopeOf(hook, run);
  if (scope === "unconfined") return "";
  const where = scope === "read" ? " In plan mode it cannot write or use the network." : " It runs in the sandbox.";
  if (origin.source === "home") return `${where} To let it out, add "unconfined": true to its entry.`;
  const canLeave = item && !(scope === "read" && runCanEdit(origin, run.config.sandbox));
  return canLeave ? `${where} To let it out, run \`xagent trust --unconfined ${item.id.slice(0, 8)}\`.` : where;
}

/** Libraries try sockets and optional files all the time, so only writes count. */
function refusedWrites({ refused, guarded }: Findings): string {
  const writes = refused.filter(
    ({ what, path }) =>
      path.startsWith("/") &&
      what !== "read" &&
      what !== "connect" &&
      !/^\/(proc|sys|dev)\//.test(path) &&
      !isHarmlessWrite(path),
  );
  return [...new Set([...writes, ...guarded].map(({ path }) => path))].slice(0, MAX_NAMED).join(", ");
}
