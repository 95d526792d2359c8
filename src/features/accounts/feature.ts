import { refreshesEnded } from "../../providers/chatgpt-tokens.ts";
import type { Feature } from "../../runtime/feature.ts";

export const accounts = {
  id: "accounts",
  methods: { accounts: () => import("./methods.ts") },
  subcommands: { login: () => import("./cli.ts"), logout: () => import("./cli.ts") },
  slashCommands: {
    login: {
      order: 370,
      args: "[provider]",
      description: "Sign in, or store a provider's key",
      details: "It can also find a local server. A key is checked before it is stored, and is never shown.",
    },
    logout: { order: 380, description: "Sign out, or delete a stored key" },
  },
  release: (sessionId) => (sessionId === undefined ? refreshesEnded() : undefined),
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
