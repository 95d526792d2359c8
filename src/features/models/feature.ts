import type { Feature } from "../../runtime/feature.ts";

export const models = {
  id: "models",
  methods: { models: () => import("./methods.ts") },
  subcommands: { models: () => import("./cli.ts") },
  slashCommands: {
    model: {
      order: 60,
      args: "[provider/id]",
      description: "Choose the model",
      details:
        "With no name, or one that fits several, it lists the models. There, Ctrl+S makes one the default. Like every setting, it counts from the next run on.",
    },
    effort: {
      order: 70,
      args: "[level]",
      description: "Set how hard the model thinks",
      details: "With no level, it lists those that the model has.",
    },
    fast: { order: 80, args: "[on|off]", description: "Ask for fast mode, which may cost more" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
