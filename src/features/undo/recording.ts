/** Creates each top-level run's recorder at its first changing call or check, and prunes the store in the background. */

import { existsSync } from "node:fs";
import type { Run } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";
import { CallRecorder } from "./record/call.ts";
import { Recorder } from "./record/recorder.ts";
import { prune, pruneIfDue } from "./store/prune.ts";
import { type UndoSettings, undoSettings } from "./store/settings.ts";
import { openSnapshots, snapshotsPath } from "./store/store.ts";
import { recorderSlot } from "./watch.ts";

/** The recorders of this process. A supervised job keeps its run's recorder open after the run has ended. */
const open = new Set<Recorder>();
let closing = new AbortController();
let pruning: Promise<void> | undefined;

export const recordCall = <T>(context: CallRecorder["context"], change: () => Promise<T>): Promise<T> =>
  openRecorder(context.run).around(new CallRecorder(context), change);

export function openRecorder(caller: Run): Recorder {
  const slot = recorderSlot(caller);
  const { run } = slot;
  run.signal.throwIfAborted();
  if (!slot.recorder) {
    const made = new Recorder(run, (settings) => pruneInBackground(run, settings));
    open.add(made);
    void made.closed.then(() => open.delete(made));
    slot.recorder = made;
  }
  return slot.recorder;
}

/** It runs while the run waits for its model. If it is stopped, a later run tries again. */
function pruneInBackground({ services }: Run, settings: UndoSettings) {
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

/** Removing a session also removes the file content that its runs recorded. */
export async function forgetRemovedRuns(services: Services) {
  const { store, home } = services;
  if (!existsSync(snapshotsPath(home.stateDir))) return;
  await recordingsDone();
  using snapshots = openSnapshots(home.stateDir);
  if (snapshots.runs.all().every(({ runId }) => store.runs.exists(runId))) return;
  await prune(services, snapshots, undoSettings(services.userConfig()));
  snapshots.sql.vacuum();
}
