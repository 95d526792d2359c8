import type { SubagentLimits } from "../../protocol/run-config.ts";
import type { Feature } from "../../runtime/feature.ts";
import { subagentSections } from "./sections.ts";
import { spawnSubagentTool } from "./spawn-subagent.ts";
import { deliverUncollected, waitSubagentsTool } from "./wait-subagents.ts";

export const subagents = {
  id: "subagents",
  tools: [spawnSubagentTool, waitSubagentsTool],
  methods: { subagents: () => import("./methods.ts") },
  slashCommands: {
    subagents: { order: 210, description: "Read a subagent's transcript" },
  },
  terminal: () => import("./terminal.ts"),
  configure: ({ options, previous }) =>
    previous ? undefined : { subagents: resolveSubagentLimits(options.subagents) },
  attach: (run) => ({ sections: () => subagentSections(run), beforeStop: () => deliverUncollected(run) }),
} satisfies Feature;

export function resolveSubagentLimits(given: Partial<SubagentLimits> = {}): SubagentLimits {
  const clamp = (count: number, most = 50) => Math.max(0, Math.min(most, Math.floor(count)));
  const byProfile = Object.entries({ worker: 2, explorer: 3, ...given.maxByProfile });
  return {
    maxChildren: clamp(given.maxChildren ?? 4),
    maxByProfile: Object.fromEntries(byProfile.map(([name, count]) => [name, clamp(count)])),
    maxOther: clamp(given.maxOther ?? 1),
    maxUnprofiled: clamp(given.maxUnprofiled ?? 1),
    maxDepth: clamp(given.maxDepth ?? 1, 3),
  };
}
