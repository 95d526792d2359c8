import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";

const HistoryInput = z.object({
  query: z.string().optional(),
  runId: z.string().optional(),
  page: z.int().min(1).optional(),
});

export type HistoryInput = z.infer<typeof HistoryInput>;

export const historyTool = defineTool({
  name: "history",
  details:
    "Lets the model look up what was said and done in this project's earlier runs. All the words must be on one page of about 6,000 characters. Case, accents and English word endings are ignored. Reasoning, side questions and evaluations are not searched.",
  description: "Search this project's earlier runs for all the words of `query`, or read a page of the run `runId`.",
  input: HistoryInput,
  describe: ({ runId, query }) => ({ kind: "other", verb: "Recall", subject: runId ? "an earlier run" : query }),
  // An earlier run could hand a probe its answer.
  offered: ({ project }) => project.kind === "main",
  effect: () => ({ kind: "read" }),
  run: async (input, { run }) => ({ text: (await import("./search.ts")).recall(run, input) }),
});
