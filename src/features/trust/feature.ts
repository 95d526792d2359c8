import type { Feature } from "../../runtime/feature.ts";

export const trust = {
  id: "trust",
  methods: { trust: () => import("./methods.ts") },
  subcommands: { trust: () => import("./cli.ts") },
  slashCommands: {
    trust: {
      order: 260,
      tabGroup: "safety",
      description: "Choose what a project or a plugin may start",
      details: "Enter trusts an item, Ctrl+Y trusts it to run outside the sandbox, and Ctrl+X declines it.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
