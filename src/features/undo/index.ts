/** Hooks and MCP load this before the first request, so the heavy parts are loaded when they are called. */
import type { Run } from "../../runtime/feature.ts";
import type { Services } from "../../runtime/services.ts";

export type { FolderChanges } from "./apply.ts";
export type { Watcher } from "./record/recorder.ts";
export { watchWork } from "./watch.ts";
export type { ChangedRun } from "./wording.ts";

/** From here on, the run's work is recorded even if it has made no changing call. A trial is never recorded. */
export async function startRecording(run: Run) {
  if (!run.config.sandbox.enclosure) (await import("./recording.ts")).openRecorder(run);
}

export const forgetRemovedRuns = async (services: Services) =>
  (await import("./recording.ts")).forgetRemovedRuns(services);

export const writeOutStart = async (services: Services, runId: string, destination: string) =>
  (await import("./start-state.ts")).writeOutStart(services, runId, destination);

export const loadChanges = () => import("./apply.ts");

export const loadIgnoreRules = () => import("./scan/ignored.ts");

export const loadChangeSets = () => import("./change-set.ts");

export const loadUndoWording = () => import("./wording.ts");
