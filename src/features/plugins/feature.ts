import type { Feature } from "../../runtime/feature.ts";

export const plugins = {
  id: "plugins",
  methods: { plugins: () => import("./methods.ts") },
  subcommands: { plugins: () => import("./cli.ts") },
  slashCommands: {
    plugins: { order: 240, tabGroup: "extensions", description: "Plugins and optional features" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
