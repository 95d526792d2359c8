export { waitForExit } from "./bash.ts";
export { resultOf } from "./result.ts";
export { Shell } from "./shell.ts";
