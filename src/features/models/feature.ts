import type { Feature } from "../../runtime/feature.ts";

export const models = {
  id: "models",
  methods: { models: () => import("./methods.ts") },
  subcommands: { models: () => import("./cli.ts") },
  slashCommands: {
    model: { order: 60, args: "[provider/id]", description: "Choose the model" },
    effort: { order: 70, args: "[level]", description: "Set how hard the model thinks" },
    fast: { order: 80, args: "[on|off]", description: "Ask for fast mode, which may cost more" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
