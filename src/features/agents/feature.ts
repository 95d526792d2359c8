import type { Feature } from "../../runtime/feature.ts";

export const agents = {
  id: "agents",
  foundFiles: async (project) => (await import("./found.ts")).foundProfiles(project),
  methods: { agents: () => import("./methods.ts") },
  subcommands: { agents: () => import("./cli.ts") },
  slashCommands: {
    agents: {
      order: 220,
      tabGroup: "extensions",
      description: "Manage the profiles of subagents",
      details:
        "Ctrl+E edits a profile in `$VISUAL` or `$EDITOR`, Ctrl+Y copies it, and Ctrl+X deletes it. A built-in profile can only be copied, and a file in `.claude/` is never deleted.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
