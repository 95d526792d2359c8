import type { Feature } from "../../runtime/feature.ts";

/** One list of what waits, works and has lately ended, in every project. */
export const ps = {
  id: "ps",
  readsRuns: true,
  methods: { ps: () => import("./methods.ts") },
  subcommands: { ps: () => import("./cli.ts") },
  slashCommands: { ps: { order: 35, description: "What waits for you or works, in every project" } },
  terminal: () => import("./terminal.ts"),
} satisfies Feature;
