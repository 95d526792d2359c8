import type { Feature } from "../../runtime/feature.ts";
import { otherAgentsConfig } from "./locations.ts";

/** It knows only where the files are. The feature that each kind belongs to reads them. */
export const otherAgents = {
  id: "other-agents",
  configKeys: [otherAgentsConfig],
  foundFiles: async (project) => (await import("./found.ts")).foundSettings(project),
} satisfies Feature;
