/** Lets other features have their work recorded. It is light: the recorder is loaded at a run's first changing call. */
import type { Run } from "../../runtime/feature.ts";
import type { ChangeListener } from "../../sandbox/supervision.ts";
import type { Recorder } from "./recorder.ts";

/** A command, a hook, or a call of an external tool. */
export interface Work {
  /** Whether each of its changes will be reported to `onChange`. */
  isSupervised: boolean;
  isHook?: boolean;
}

/** Dispose of it once the work has ended. Neither that nor `onChange` fails. */
export interface Watcher extends AsyncDisposable {
  onChange: ChangeListener;
}

const newSlot = (run: Run): { run: Run; recorder?: Recorder } => ({ run });

/** A top-level run has one recorder, which its subagents share. */
export const recorderSlot = (run: Run): ReturnType<typeof newSlot> =>
  run.parent ? recorderSlot(run.parent) : run.once(newSlot);

/**
 * Call it before work that may change files without naming them. Work outside any changing call, such as a hook's, is
 * recorded only once the run has made one.
 */
export async function watchWork(run: Run, work: Work): Promise<Watcher> {
  const { recorder } = recorderSlot(run);
  return recorder ? recorder.watch(run, work) : { async onChange() {}, async [Symbol.asyncDispose]() {} };
}
