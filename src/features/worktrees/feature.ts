import type { Feature } from "../../runtime/feature.ts";

export const worktrees = {
  id: "worktrees",
  readsRuns: true,
  methods: { worktrees: () => import("./methods.ts") },
  subcommands: { worktree: () => import("./cli.ts") },
  slashCommands: {
    worktree: {
      order: 190,
      args: "[name]",
      description: "Work in a git worktree, or merge one",
      details: "With no name, it lists the worktrees.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
