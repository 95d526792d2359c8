export { forgetRemovedRuns } from "./forget.ts";
export { watchWork } from "./recording.ts";
export { type ChangedRun, restorationLines } from "./wording.ts";
