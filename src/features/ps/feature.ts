import type { Feature } from "../../runtime/feature.ts";

/** One list of what waits, works and has lately ended, in every project. */
export const ps = {
  id: "ps",
  readsRuns: true,
  methods: { ps: () => import("./methods.ts") },
  subcommands: { ps: () => import("./cli.ts") },
  slashCommands: {
    ps: {
      order: 35,
      description: "List waiting and working runs, in every project",
      details:
        "Enter opens a session here. Ctrl+Y opens it at the question that waits, and brings you back when you have answered. Ctrl+X stops a run. Ctrl+N starts a task in a new worktree, with this session's model, mode and flags, and that task goes on if you quit.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
