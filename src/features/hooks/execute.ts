/** Runs one hook's command to its end. */

import { shellWords } from "../../lib/text.ts";
import type { JsonObject } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { type Program, startProgram } from "../../runtime/program.ts";
import { findBash } from "../../sandbox/platform/sandbox.ts";
import { isSupervised } from "../../sandbox/supervision.ts";
import { watchWork } from "../undo/index.ts";
import type { Exit } from "./answer.ts";
import { placeOf, refusedWrites } from "./confinement.ts";
import type { Hook, HookEvent } from "./load.ts";

const MAX_OUTPUT_CHARS = 1_000_000;
/** What a hook does at these is part of the run's work, as formatting is. */
const FOLLOW_WORK: HookEvent[] = ["PostToolUse", "PostToolUseFailure", "Stop", "SubagentStop"];

function programOf(hook: Hook, run: Run): Program {
  const { command, args } = hook;
  const place = placeOf(hook, run);
  const fill = (word: string) => word.replace(/\$\{(\w+)\}/g, (whole, name) => place.env[name] ?? whole);
  const words = shellWords(args ? [command, ...args].map(fill) : [findBash(), "--norc", "-c", command]);
  return {
    // Through real pipes: scripts open /dev/stdin and /dev/stderr, which fails on the agent's sockets.
    text: `{ command -p cat 2>&- | ${words} 2>&1 >&3 3>&- | command -p cat >&2; exit \${PIPESTATUS[1]}; } 3>&1`,
    ...place,
  };
}

/** Throws if it could not start or had to be stopped. */
export async function executeHook(
  hook: Hook,
  input: JsonObject,
  run: Run,
  signal: AbortSignal,
): Promise<Exit & { refused: string }> {
  const printed = { stdout: "", stderr: "" };
  const cutShort = new AbortController();
  const collect = (stream: keyof typeof printed) => (text: string) => {
    if (printed[stream].length + text.length <= MAX_OUTPUT_CHARS) printed[stream] += text;
    else cutShort.abort(new Error(`it printed over ${MAX_OUTPUT_CHARS} characters`));
  };
  signal.throwIfAborted();
  const program = programOf(hook, run);
  const work = { isSupervised: await isSupervised(program.scope, run.services), isHook: true };
  await using watcher = FOLLOW_WORK.includes(hook.event) && !hook.async ? await watchWork(run, work) : undefined;
  const { ended, stop, takeFindings } = await startProgram(program, run.services, {
    onChange: async (change, otherNames) => watcher?.onChange(change, otherNames),
    onInput: (stdin) => stdin.end(`${JSON.stringify(input)}\n`),
    onOutput: collect("stdout"),
    onErrors: collect("stderr"),
  });

  const timer = setTimeout(() => cutShort.abort(new Error(`timed out after ${hook.timeout} s`)), hook.timeout * 1000);
  const either = AbortSignal.any([signal, cutShort.signal]);
  if (either.aborted) stop();
  either.addEventListener("abort", stop);
  try {
    const code = await ended;
    either.throwIfAborted();
    return { code, ...printed, refused: takeFindings ? refusedWrites(takeFindings()) : "" };
  } finally {
    clearTimeout(timer);
    either.removeEventListener("abort", stop);
  }
}
