/** A refinement's parameters, ledger and result. */

import * as z from "zod";
import { FileChange } from "../../protocol/changes.ts";
import { TerminalCode } from "../../protocol/records.ts";
import { Effort } from "../../protocol/run-config.ts";
import { Usage } from "../../protocol/usage.ts";
import { ExperimentOptions, ExperimentRecord, TrialModel } from "../eval/index.ts";
import { Scope } from "../variants/index.ts";

const RefineMode = z.enum(["parallel", "sequential"]);

const MODEL_PARAMS = { model: z.string().optional(), effort: Effort.optional(), account: z.string().optional() };

export const RefineParams = z.strictObject({
  task: z.string().min(1).describe("A task's folder, a shipped task as `coding/<name>`, or a run's id."),
  cwd: z.string().min(1).default(".").describe("What `task` is relative to."),
  scope: z.string().trim().toLowerCase().pipe(Scope),
  k: z.int().min(1).max(16).default(3),
  mode: RefineMode.default("parallel"),
  ...MODEL_PARAMS,
  improver: z
    .strictObject(MODEL_PARAMS)
    .default({})
    .describe("The default is the executions' model, effort and account."),
  ...ExperimentOptions.shape,
});

export type RefineParams = z.infer<typeof RefineParams>;

export const RefineSpec = z.object({
  xagentVersion: z.string(),
  task: z.object({
    name: z.string(),
    hash: z.string(),
    suite: z.string().nullable().describe("Where other tasks like it are."),
  }),
  scope: z.string(),
  base: z.string().nullable().describe("The scope's head at the start, if it had one."),
  k: z.int(),
  mode: RefineMode,
  executor: TrialModel,
  improver: TrialModel.describe("Also of the selection and the reflection."),
});

export type RefineSpec = z.infer<typeof RefineSpec>;

export const LedgerEntry = z.object({
  name: z.string(),
  kind: z.enum(["execution", "improver", "selection", "reflection"]),
  version: z.string().nullable().describe("The version that it ran, proposed or selected."),
  runId: z.string(),
  sessionId: z.string(),
  terminalCode: TerminalCode.nullable(),
  usage: Usage,
  seconds: z.number(),
  retried: z.boolean().describe("Its first proposal was invalid."),
  problem: z.string().nullable().describe("Why its second was too, so that the current variant stands for it."),
});

export type LedgerEntry = z.infer<typeof LedgerEntry>;

export const Refinement = z.object({
  ...RefineSpec.shape,
  record: ExperimentRecord,
  ledger: z.array(LedgerEntry),
  candidates: z.array(z.object({ name: z.string(), version: z.string().nullable(), rationale: z.string() })),
  selected: z
    .object({ name: z.string(), version: z.string().nullable(), reason: z.string(), files: z.array(FileChange) })
    .nullable()
    .describe("With what it changes from `base`."),
  lessons: z.string().nullable(),
  evalCommand: z.string().nullable().describe("Would test the selected version on other tasks."),
});

export type Refinement = z.infer<typeof Refinement>;
