import type { ProjectContext } from "../../runtime/project.ts";
import { readHooks } from "./feature.ts";

/** Whether a hook checks the model's calls of that tool. */
export const isGuarded = (project: ProjectContext, tool: string) => project.once(readHooks)?.isGuarded(tool) ?? false;
