import * as z from "zod";
import { Decision } from "../../protocol/decisions.ts";
import { RunRecord } from "../../protocol/records.ts";

/** In the order of the list. */
export const RunState = z.enum(["waiting", "working", "ended"]);
export type RunState = z.infer<typeof RunState>;

export const ListedRun = RunRecord.extend({
  state: RunState.describe("`waiting` while any decision of the session is pending, a subagent's or a job's too."),
  name: z.string().describe("The session's title."),
  project: z.string().describe("The project's folder. For a worktree, that of the main checkout."),
  branch: z.string().nullable().describe("What is checked out in the workspace now."),
  decisions: z.array(Decision).describe("The session's pending decisions, the oldest first."),
  activity: z.string().nullable().describe("The tool call, the check or the attempts that are running."),
  retryAt: z.string().nullable().describe("While the run waits for its provider: when it will try again."),
  total: z
    .object({ slices: z.int(), durationMs: z.number(), costUsd: z.number().nullable() })
    .describe("Of this run and the slices before it. The cost includes their subagents."),
});
export type ListedRun = z.infer<typeof ListedRun>;
