/** It loads before the first request, so the check's code is loaded when it is called. */
import type { Check } from "../../protocol/records.ts";
import type { Run } from "../../runtime/feature.ts";

export { untilKey } from "./config.ts";

/** Runs the run's check now, and emits `check.completed`. */
export const runCheck = async (run: Run): Promise<Check> => run.once((await import("./gate.ts")).createGate).check();
