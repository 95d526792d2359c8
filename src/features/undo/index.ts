export { forgetRemovedRuns } from "./forget.ts";
export { watchWork } from "./recording.ts";
