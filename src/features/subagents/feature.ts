import type { Feature } from "../../runtime/feature.ts";
import { subagentSections } from "./sections.ts";
import { spawnSubagentTool } from "./spawn-subagent.ts";
import { deliverUncollected, waitSubagentsTool } from "./wait-subagents.ts";

export const subagents = {
  id: "subagents",
  tools: [spawnSubagentTool, waitSubagentsTool],
  methods: { subagents: () => import("./methods.ts") },
  sections: subagentSections,
  beforeStop: deliverUncollected,
} satisfies Feature;
