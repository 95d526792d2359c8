import type { Feature } from "../../runtime/feature.ts";

export const branches = {
  id: "branches",
  methods: { sessions: () => import("./methods.ts") },
  subcommands: { sessions: () => import("./cli.ts") },
  slashCommands: {
    history: { order: 130, aliases: ["tree"], description: "Go back, branch or fork" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
