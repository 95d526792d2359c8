import type { Feature } from "../../runtime/feature.ts";

export const runs = {
  id: "runs",
  readsRuns: true,
  methods: { runs: () => import("./methods.ts") },
  subcommands: { runs: () => import("./cli.ts") },
  slashCommands: {
    continue: { order: 100, description: "Go on from a run that stopped", details: "The new run uses the same model." },
    trajectory: {
      order: 200,
      tabGroup: "work",
      args: "[run-id]",
      description: "List runs and their events",
      details:
        "The page shows how each run ended and what was refused. Typing also searches what was said and called. Enter opens a run's events, and Ctrl+Y copies its id for `/diff`, `/undo` or `/review --run`.",
    },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
