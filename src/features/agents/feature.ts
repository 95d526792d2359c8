import type { Feature } from "../../runtime/feature.ts";

export const agents = {
  id: "agents",
  foundFiles: async (project) => (await import("./found.ts")).foundProfiles(project),
  methods: { agents: () => import("./methods.ts") },
  subcommands: { agents: () => import("./cli.ts") },
  slashCommands: {
    agents: { order: 220, tabGroup: "extensions", description: "Profiles for subagents" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
