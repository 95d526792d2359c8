import type { Run } from "../../runtime/feature.ts";
import { hooksOf } from "./feature.ts";

/** Whether a hook checks the calls of that tool. */
export const isGuarded = (run: Run, tool: string) => hooksOf(run)?.isGuarded(tool) ?? false;
