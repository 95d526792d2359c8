/** Runs the hooks of one event side by side, and does what every event does with their answers. */
import type { Run } from "../../core/run/run.ts";
import { cutMiddle, firstLine } from "../../core/text/cut.ts";
import { scopeOf } from "../../core/trust/trust.ts";
import { messageOf } from "../../protocol/errors.ts";
import type { JsonObject } from "../../protocol/pins.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { permissionMode } from "./dialect.ts";
import { executeHook } from "./execute.ts";
import { commandOf, type Hook } from "./load.ts";

export const MAX_TEXT_CHARS = 10_000;
const MAX_NOTICE_CHARS = 2_000;
const EXIT_PATIENCE_MS = 5_000;

export interface Firing {
  hook: Hook;
  fields: JsonObject;
}

const background = new Set<Promise<unknown>>();
const exiting = new AbortController();

/** A failure is reported here, and is in the answer too. */
export async function fire(run: Run, firings: Firing[], signal = run.signal): Promise<Answer[]> {
  const awaited = firings.filter(({ hook }) => !hook.async);
  fireAndForget(
    run,
    firings.filter(({ hook }) => hook.async),
  );
  if (awaited.length === 0) return [];
  using _running = run.clock.during("tool");
  const answers = await Promise.all(awaited.map((firing) => ask(run, firing, signal)));
  const halt = answers.find(({ halt }) => halt)?.halt;
  const isStopping = awaited.some(({ hook }) => hook.event === "Stop" || hook.event === "SubagentStop");
  if (halt && !isStopping) run.stop({ code: "aborted", reason: `A hook stopped the run: ${halt}` });
  signal.throwIfAborted();
  return answers;
}

/** They may outlive the run, as a notification does that is sent when the run ends. */
export function fireAndForget(run: Run, firings: Firing[]) {
  for (const firing of firings) {
    const running = ask(run, firing, exiting.signal).finally(() => background.delete(running));
    background.add(running);
  }
}

export async function finishBackgroundHooks() {
  const timer = setTimeout(() => exiting.abort(), EXIT_PATIENCE_MS);
  await Promise.all(background);
  clearTimeout(timer);
}

async function ask(run: Run, { hook, fields }: Firing, signal: AbortSignal): Promise<Answer> {
  const { pins, services } = run;
  const input = {
    hook_event_name: hook.event,
    session_id: run.sessionId,
    run_id: run.runId,
    // Scripts open it, and the real transcript is in the store.
    transcript_path: "/dev/null",
    cwd: pins.workingDirectory,
    permission_mode: permissionMode(pins),
    ...(pins.subagent && { agent_id: run.runId, agent_type: pins.subagent.profile ?? "general-purpose" }),
    ...fields,
  };
  // Masked before anything is cut, since half a key would not be recognised.
  const mask = (text: string) => services.redactor.maskOwn(text);
  const answer = await executeHook(hook, input, run, signal).then(
    ({ code, stdout, stderr }) => readAnswer({ code, stdout: mask(stdout), stderr: mask(stderr) }),
    (error): Answer => ({ failure: messageOf(error) }),
  );
  if (signal.aborted) return {};
  if (answer.message) run.notify("info", "hook_message", cutMiddle(answer.message, MAX_NOTICE_CHARS));
  if (!answer.failure) return answer;

  const failure = describeFailure(hook, run, cutMiddle(answer.failure, MAX_NOTICE_CHARS));
  run.notify("warning", "hook_failed", failure);
  return { failure };
}

const WHERE = {
  read: " In plan mode a project's hooks cannot write or use the network.",
  workspace: " It runs in the workspace's sandbox; `xagent trust --unconfined` lets a hook out.",
  unconfined: "",
};

function describeFailure(hook: Hook, { pins }: Run, why: string): string {
  const where = WHERE[scopeOf(hook.origin, hook.item, pins.sandbox, pins.plan)];
  return `The ${hook.event} hook \`${firstLine(commandOf(hook), 80)}\` in ${hook.origin.path} failed (${why}).${where}`;
}
