import * as z from "zod";
import { Effort } from "../../protocol/run-config.ts";
import { Shard } from "./schemas.ts";
import { ExperimentId, ExperimentOptions } from "./trials/schemas.ts";

const names = z.array(z.string()).max(5_000).optional();

/** Which suite, and which of its tasks. */
export const SUITE_PARAMS = {
  suite: z.string().min(1).describe("A folder of tasks, or a shipped suite's name."),
  cwd: z.string().min(1).default(".").describe("What `suite` is relative to."),
  tasks: names.describe("Only these."),
  except: names.describe("All but these."),
  jobs: ExperimentOptions.shape.jobs,
};

export const EvalParams = z.strictObject({
  ...SUITE_PARAMS,
  models: z.array(z.string().min(1)).min(1).max(8),
  variants: z.array(z.string().min(1)).min(1).max(8).optional().describe("The default is config.json's, or `none`."),
  effort: Effort.optional(),
  account: z.string().optional(),
  trials: z.int().min(1).max(1000).default(3).describe("For each arm on each task."),
  shard: Shard.optional(),
  ...ExperimentOptions.shape,
});
export type EvalParams = z.infer<typeof EvalParams>;

export const ReportParams = ExperimentId.extend({ trajectories: z.boolean().default(false) });
