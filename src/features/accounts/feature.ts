import { refreshesEnded } from "../../providers/chatgpt-tokens.ts";
import type { Feature } from "../../runtime/feature.ts";

export const accounts = {
  id: "accounts",
  methods: { accounts: () => import("./methods.ts") },
  subcommands: { login: () => import("./cli.ts"), logout: () => import("./cli.ts") },
  slashCommands: {
    login: { order: 370, args: "[provider]", description: "Sign in, or store a provider's key" },
    logout: { order: 380, description: "Sign out, or delete a stored key" },
  },
  release: (sessionId) => (sessionId === undefined ? refreshesEnded() : undefined),
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
