import { dirname } from "node:path";
import type { Effect } from "../../agent/gate/effect.ts";
import { messageOf } from "../../lib/errors.ts";
import { folderOf, isWithin } from "../../lib/paths.ts";
import { unlessAborted } from "../../lib/wait.ts";
import { asStorageError } from "../../store/store.ts";
import type { Tool, ToolCall, ToolContext, ToolOutput } from "../tool.ts";
import { endingOf } from "./ending.ts";
import { LiveText } from "./live-text.ts";
import { recordOutput } from "./results.ts";
import type { Run } from "./run.ts";

/** How long an interrupted tool has to say how far it got. */
const GRACE_MS = 2_000;
const MAX_LIVE_CHARS = 256_000;

/** Runs a call that the gate has allowed, and stores its result. One cut off by the run's end gets its result there. */
export async function execute(
  tool: Tool,
  input: unknown,
  context: ToolContext,
  isChange: boolean,
  store = (output: ToolOutput) => recordOutput(context, tool.name, output),
) {
  const { run, effect } = context;
  const live = liveOutput(tool, context);
  async function after(output: ToolOutput) {
    // The call, or the job that it waited for, may have written a secret and printed it.
    if (isChange || effect.kind === "own")
      await (await import("../../agent/gate/secrets.ts")).learnSecretsOf(effect, run);
    return tellFeatures({ ...context, tool: tool.name, input }, output);
  }
  const call = async () => after(await tool.run(input, { ...context, output: live.push }));
  const wrapped = (isChange ? run.features : []).reduceRight(
    (inner, { aroundChange }) => (aroundChange ? () => aroundChange(context, inner) : inner),
    call,
  );

  let output: ToolOutput;
  run.callsUnderWay.add(context.callId);
  try {
    using _running = run.clock.during("tool");
    output = await unlessAborted(wrapped(), run.signal, GRACE_MS);
  } catch (error) {
    const storage = asStorageError(error, run.services.home.stateDir);
    if (storage) run.stop({ code: "storage", reason: storage.message });
    if (run.signal.aborted) return live.end();
    output = await after({ text: messageOf(error), isError: true });
  }

  run.evidence.note(effect, output);
  if (effect.kind !== "own") run.callsOfSubstance++;
  noteFolders(run, effect);
  run.record(() => {
    live.end();
    store(output);
  });
  if (!run.signal.aborted) run.callsUnderWay.delete(context.callId);
}

/** It runs within `aroundChange`, so that what a formatter does to an edit is undone with that edit. */
async function tellFeatures(call: ToolCall, output: ToolOutput): Promise<ToolOutput> {
  const { run } = call;
  try {
    for (const feature of run.features) if (!run.signal.aborted) await feature.afterCall?.(call, output);
  } catch (error) {
    // The call has had its effect, so its result must still be stored.
    run.stop(endingOf(error, run.services.home.stateDir));
  }
  return output;
}

function liveOutput(tool: Tool, { run, callId }: ToolContext) {
  const show = (text: string) => run.emit({ type: "tool.output", callId, tool: tool.name, text });
  let live: LiveText | undefined = new LiveText(run.services.redactor, show);
  let chars = 0;
  return {
    push(text: string) {
      live?.push(text);
      chars += text.length;
      if (!live || chars <= MAX_LIVE_CHARS) return;
      live.abandon();
      live = undefined;
      show("\n[Further output is not shown live.]\n");
    },
    end() {
      live?.end();
      live = undefined;
    },
  };
}

/** A folder that a tool enters for the first time may have instructions of its own. */
function noteFolders(run: Run, { reads = [], writes = [] }: Effect) {
  const root = run.config.workspaceRoot;
  for (const path of [...reads, ...writes]) {
    const fresh: string[] = [];
    for (let at = folderOf(path); isWithin(at, root) && !run.folders.has(at); at = dirname(at)) fresh.unshift(at);
    for (const folder of fresh) run.folders.add(folder);
    run.sectionsAreStale ||= fresh.length > 0;
  }
}
