/** Gives each top-level run a recorder at its first changing call. Its subagents' calls go to the same one. */

import type { ToolOutput } from "../../agent/tool.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolCall } from "../../runtime/tool.ts";
import { Call } from "./call.ts";
import { Recorder } from "./recorder.ts";
import type { UndoSettings } from "./snapshots/coverage.ts";
import { pruneIfDue } from "./snapshots/prune.ts";
import { recorderSlot } from "./watch.ts";

/** Those that are not closed. A supervised job keeps its run's open. */
const open = new Set<Recorder>();
let closing = new AbortController();
let pruning: Promise<void> | undefined;

export function recordCall(context: ToolCall, change: () => Promise<ToolOutput>): Promise<ToolOutput> {
  const slot = recorderSlot(context.run);
  const { run } = slot;
  run.signal.throwIfAborted();
  if (!slot.recorder) {
    const made = new Recorder(run, (settings) => prune(run, settings));
    open.add(made);
    void made.closed.then(() => open.delete(made));
    slot.recorder = made;
  }
  return slot.recorder.around(new Call(context), change);
}

/** It goes on while the run waits for its model. Whatever stops it, a later run tries again. */
function prune({ services }: Run, settings: UndoSettings) {
  pruning ??= pruneIfDue(services, settings, closing.signal)
    .catch(() => {})
    .finally(() => {
      pruning = undefined;
    });
}

/** A run's last step may be recorded just after the run has ended. */
export async function recordingsDone() {
  await Promise.all([...open].map((recorder) => recorder.run.signal.aborted && recorder.idle()));
}

export async function stopRecording() {
  await recordingsDone();
  closing.abort();
  closing = new AbortController();
  await pruning;
}
