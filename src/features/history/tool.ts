import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";

export const historyTool = defineTool({
  name: "history",
  description: "Search this project's earlier runs for all the words of `query`, or read a page of the run `runId`.",
  input: z.object({ query: z.string().optional(), runId: z.string().optional(), page: z.int().min(1).optional() }),
  describe: ({ runId, query }) => ({ kind: "other", verb: "Recall", subject: runId || query }),
  // An earlier run could hand a probe its answer.
  offered: ({ project }) => project.kind === "main",
  effect: () => ({ kind: "read" }),
  run: async (input, { run }) => ({ text: (await import("./recall.ts")).recall(run, input) }),
});
