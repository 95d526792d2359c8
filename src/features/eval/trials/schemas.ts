/** What evaluations and refinements share. Each is an experiment: many runs, as named steps that are done once. */

import * as z from "zod";
import { TerminalCode } from "../../../protocol/records.ts";
import { Effort } from "../../../protocol/run-config.ts";

export const ExperimentId = z.strictObject({ id: z.string() });

export const ExperimentRecord = z.object({
  id: z.string(),
  title: z.string(),
  status: z.enum(["running", "completed", "interrupted", "failed"]),
  terminalCode: TerminalCode.nullable(),
  terminalReason: z.string().nullable(),
  total: z.int().describe("Its steps."),
  done: z.int(),
  spentUsd: z.number().describe("On models whose price is known, also in runs that were cut short."),
  workspaces: z.string().nullable().describe("The folder of those that were kept."),
  startedAt: z.string(),
});

export type ExperimentRecord = z.infer<typeof ExperimentRecord>;

/** How an experiment is carried out. These may differ when it is resumed. */
export const ExperimentOptions = z.object({
  jobs: z.int().min(1).max(64).default(4).describe("How many runs at once."),
  maxCostUsd: z.number().min(0).default(0).describe("For the whole, across resumptions. Zero is no limit."),
  keepWorkspaces: z.boolean().default(false),
  fresh: z.boolean().default(false).describe("Start anew, though an unfinished one could be resumed."),
});

export type ExperimentOptions = z.infer<typeof ExperimentOptions>;

export const Forecast = z.object({
  runs: z.int().describe("How many runs a start would make."),
  resumes: ExperimentRecord.nullable().describe("The unfinished one that a start would go on with."),
});

export type Forecast = z.infer<typeof Forecast>;

export const TrialModel = z.object({ model: z.string(), effort: Effort.nullable() });
export type TrialModel = z.infer<typeof TrialModel> & { account?: string | undefined };

export const Trajectory = z.array(z.object({ heading: z.string(), text: z.string() }));
export type Trajectory = z.infer<typeof Trajectory>;
