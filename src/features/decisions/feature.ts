import type { Feature } from "../../runtime/feature.ts";

export const decisions = {
  id: "decisions",
  readsRuns: true,
  methods: { decisions: () => import("./methods.ts"), approvals: () => import("./methods.ts") },
  slashCommands: {
    permissions: {
      order: 310,
      tabGroup: "safety",
      description: "Manage approvals and Full Permission",
      details: "Ctrl+X revokes an approval. Full Permission goes on only after you type `yes`.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
