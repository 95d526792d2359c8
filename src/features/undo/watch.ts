/** Lets other features have their work recorded. It is light: the recorder is loaded when a run first needs it. */

import type { Run } from "../../runtime/feature.ts";
import type { Recorder, Watcher, Work } from "./record/recorder.ts";

const newSlot = (run: Run): { run: Run; recorder?: Recorder } => ({ run });

/** A top-level run has one recorder, which its subagents share. An attempt works elsewhere, and has its own. */
export const recorderSlot = (run: Run): ReturnType<typeof newSlot> =>
  run.parent?.config.workspaceRoot === run.config.workspaceRoot ? recorderSlot(run.parent) : run.once(newSlot);

/**
 * Call it before work that may change files without naming them. Work outside any changing call, such as a hook's, is
 * recorded only once the run has made one, or after `startRecording`.
 */
export async function watchWork(run: Run, work: Work): Promise<Watcher> {
  const { recorder } = recorderSlot(run);
  return recorder ? recorder.watch(run, work) : { async onChange() {}, async [Symbol.asyncDispose]() {} };
}
