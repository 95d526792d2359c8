/** Hooks and MCP load this before the first request, so the heavy parts are loaded when they are called. */
import type { Services } from "../../runtime/services.ts";

export { type Watcher, watchWork } from "./watch.ts";
export { type ChangedRun, restorationLines } from "./wording.ts";

export const forgetRemovedRuns = async (services: Services) =>
  (await import("./forget.ts")).forgetRemovedRuns(services);

export const writeOutStart = async (services: Services, runId: string, destination: string) =>
  (await import("./snapshots/write-out.ts")).writeOutStart(services, runId, destination);
