import type { Feature } from "../../runtime/feature.ts";

export const runs = {
  id: "runs",
  readsRuns: true,
  methods: { runs: () => import("./methods.ts") },
  subcommands: { runs: () => import("./cli.ts") },
  slashCommands: {
    continue: { order: 100, description: "Go on from a run that stopped" },
    trajectory: { order: 200, tabGroup: "work", args: "[run-id]", description: "Runs and their events" },
  },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
