/** Runs the hooks of one event side by side, and does what every event does with their answers. */

import { messageOf } from "../../lib/errors.ts";
import { cutMiddle, firstLine } from "../../lib/text.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { learnSecrets } from "../../runtime/secrets.ts";
import { type Answer, readAnswer } from "./answer.ts";
import { wayOut } from "./confinement.ts";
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
const toldOfRefusal = new WeakSet<Hook>();
const exiting = new AbortController();

/** A failure is reported here, and is in the answer too. */
export async function fire(run: Run, firings: Firing[], signal = run.signal): Promise<Answer[]> {
  const awaited = firings.filter(({ hook }) => !hook.async);
  fireAndForget(
    run,
    firings.filter(({ hook }) => hook.async),
  );
  if (awaited.length === 0) return [];
  using _running = run.waitingFor("tool");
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
  const { config, services } = run;
  const input = {
    hook_event_name: hook.event,
    session_id: run.sessionId,
    run_id: run.runId,
    // Scripts open it, and the real transcript is in the store.
    transcript_path: "/dev/null",
    cwd: config.workingDirectory,
    permission_mode: permissionMode(config),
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
      return readAnswer({ code: exit.code, stdout: mask(exit.stdout), stderr: mask(exit.stderr) });
    },
    (error): Answer => ({ failure: messageOf(error) }),
  );
  if (signal.aborted) return {};
  if (answer.message) run.notice("info", "hook_message", cutMiddle(answer.message, MAX_NOTICE_CHARS));
  const title = `The ${hook.event} hook \`${firstLine(commandOf(hook), 80)}\` in ${hook.origin.path}`;
  if (answer.failure) {
    const failure = `${title} failed (${cutMiddle(answer.failure, MAX_NOTICE_CHARS)}).${wayOut(hook, run)}`;
    run.notice("warning", "hook_failed", failure);
    return { failure };
  }
  // Many scripts exit with 0 whatever happens, and would stop working unnoticed.
  if (refused && !toldOfRefusal.has(hook)) {
    toldOfRefusal.add(hook);
    const what = cutMiddle(refused, MAX_NOTICE_CHARS);
    run.notice("warning", "sandbox_refused", `${title} was not allowed to write ${what}.${wayOut(hook, run)}`);
  }
  return answer;
}
