/** An evaluation's parameters, trials and report. */

import * as z from "zod";
import { TerminalCode } from "../../protocol/records.ts";
import { AttemptCount, Effort, JsonObject, VariantId } from "../../protocol/run-config.ts";
import { Usage } from "../../protocol/usage.ts";
import { ExperimentId, ExperimentOptions, ExperimentRecord, Trajectory, TrialModel } from "./trials/schemas.ts";

const Shard = z
  .strictObject({ index: z.int().min(1), count: z.int().min(1).max(1000) })
  .refine(({ index, count }) => index <= count, "index must be at most count");

const names = z.array(z.string()).max(5_000).optional();

/** Which suite, and which of its tasks. */
export const SuiteParams = z.strictObject({
  suite: z.string().min(1).describe("A folder of tasks, or a shipped suite's name."),
  cwd: z.string().min(1).default(".").describe("What `suite` is relative to."),
  tasks: names.describe("Only these."),
  except: names.describe("All but these."),
  jobs: ExperimentOptions.shape.jobs,
});

export const EvalParams = z.strictObject({
  ...SuiteParams.shape,
  models: z.array(z.string().min(1)).min(1).max(8),
  variants: z.array(z.string().min(1)).min(1).max(8).optional().describe("The default is config.json's, or `none`."),
  until: z.boolean().optional().describe("Adds arms that work until the task's own `until` command passes."),
  attempts: z.array(AttemptCount.min(2)).max(4).optional().describe("Adds such arms with that many attempts."),
  effort: Effort.optional(),
  account: z.string().optional(),
  trials: z.int().min(1).max(1000).default(3).describe("For each arm on each task."),
  shard: Shard.optional(),
  ...ExperimentOptions.shape,
});

export type EvalParams = z.infer<typeof EvalParams>;

export const AddParams = z.strictObject({
  suite: z.string().min(1).describe("A folder, which is made if need be."),
  cwd: SuiteParams.shape.cwd,
  runId: z.string(),
  name: z
    .string()
    .regex(/^[\p{L}\p{N}][\p{L}\p{N}._-]{0,63}$/u, 'must be up to 64 letters, digits, ".", "-" and "_"')
    .optional()
    .describe("The default is the request's first words."),
  check: z.string().trim().min(1).optional().describe("The text of check.sh. Without it, a placeholder that fails."),
});

export const ReportParams = ExperimentId.extend({ trajectories: z.boolean().default(false) });

export const Arm = z.object({
  label: z.string().describe("Unique in its report."),
  variant: z.string().describe("As it was named, or `none`."),
  pinned: VariantId.nullable(),
  attempts: z.int().optional().describe("Set if its runs have the task's `until` command: 1, or more."),
  ...TrialModel.shape,
});

export type Arm = z.infer<typeof Arm>;

/** What was measured. Results are merged only if all of this but the shard and the skipped tasks is the same. */
export const EvalSpec = z.object({
  xagentVersion: z.string(),
  suite: z.object({ name: z.string(), hash: z.string() }),
  tasks: z.array(z.string()).max(5_000),
  skipped: z.array(z.object({ task: z.string(), reason: z.string() })),
  trialsPerTask: z.int().min(1).max(1000),
  shard: Shard.nullable(),
  arms: z.array(Arm).min(1).max(384),
  config: JsonObject.describe("What this machine's settings change about a probe, by their keys."),
});

export type EvalSpec = z.infer<typeof EvalSpec>;

export const Trial = z.object({
  task: z.string(),
  arm: z.string().describe("Its label."),
  variant: z.string(),
  model: z.string(),
  trial: z.int().min(1),
  outcome: z.enum(["pass", "fail", "provider_failure", "error"]).describe("Only the first two count in a rate."),
  terminalCode: TerminalCode.nullable(),
  output: z.string().describe("The end of the check's output, or why there was no check."),
  usage: Usage.describe("With its children's."),
  seconds: z.number(),
  hookRefusals: z.int().describe("Calls that a hook refused."),
  runId: z.string().nullable(),
  sessionId: z.string().nullable(),
  trajectory: Trajectory.optional(),
});

export type Trial = z.infer<typeof Trial>;

const Interval = z.array(z.number()).length(2).nullable().describe("95%: low and high.");

export const EvalReport = z.object({
  ...EvalSpec.shape,
  record: ExperimentRecord.nullable().describe("Null for a merged report."),
  missing: z.int().describe("Trials not yet made."),
  arms: z.array(
    z.object({
      ...Arm.shape,
      passRate: z.number().nullable().describe("The mean over tasks, from 0 to 1."),
      interval: Interval,
      passed: z.int(),
      failed: z.int(),
      providerFailures: z.int(),
      errors: z.int(),
      usage: Usage,
      seconds: z.number(),
      stopCodes: z.record(z.string(), z.int()),
    }),
  ),
  differences: z.array(
    z.object({
      from: z.string(),
      to: z.string(),
      tasks: z.int().describe("Those with a checked trial in both arms."),
      difference: z.number().nullable().describe("`to` less `from`."),
      interval: Interval,
      better: z.string().nullable().describe("Null when the data cannot tell them apart."),
    }),
  ),
  trials: z.array(Trial),
});

export type EvalReport = z.infer<typeof EvalReport>;
