import type { Feature } from "../../runtime/feature.ts";

export const accounts = {
  id: "accounts",
  methods: { accounts: () => import("./methods.ts") },
  subcommands: { login: () => import("./cli.ts"), logout: () => import("./cli.ts") },
  slashCommands: {
    login: { order: 370, args: "[provider]", description: "Store a provider's key" },
    logout: { order: 380, description: "Delete a stored key" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
