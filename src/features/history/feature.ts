import type { Feature } from "../../runtime/feature.ts";
import { historyTool } from "./tools.ts";

export const history = {
  id: "history",
  readsRuns: true,
  tools: [historyTool],
  methods: { history: () => import("./methods.ts") },
  subcommands: { sessions: () => import("./cli.ts") },
  attach: ({ services, runId }) => ({
    onEnd: async () => (await import("./search.ts")).indexRun(services.store, runId),
  }),
} satisfies Feature;
