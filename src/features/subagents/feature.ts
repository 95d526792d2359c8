import type { Feature } from "../../runtime/feature.ts";
import { resolveSubagentLimits } from "./children.ts";
import { subagentSections } from "./profiles.ts";
import { deliverUncollected, spawnSubagentTool, waitSubagentsTool } from "./tools.ts";

export const subagents = {
  id: "subagents",
  readsRuns: true,
  tools: [spawnSubagentTool, waitSubagentsTool],
  methods: { subagents: () => import("./methods.ts") },
  slashCommands: {
    subagents: {
      order: 210,
      tabGroup: "work",
      description: "Read a subagent's transcript",
      details: "The page lists this session's subagents, and Enter opens one.",
    },
  },
  terminal: () => import("./terminal.ts"),
  configure: ({ options, previous }) =>
    previous ? undefined : { subagents: resolveSubagentLimits(options.subagents) },
  attach: (run) => ({ sections: () => subagentSections(run), beforeStop: () => deliverUncollected(run) }),
} satisfies Feature;
