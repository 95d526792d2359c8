import * as z from "zod";
import { FileChange } from "../../protocol/changes.ts";
import { TerminalCode } from "../../protocol/records.ts";
import { Effort } from "../../protocol/run-config.ts";
import { Usage } from "../../protocol/usage.ts";
import { ExperimentRecord } from "../eval/trials/schemas.ts";

const Player = z.object({ model: z.string(), effort: Effort.nullable() });

export const RefineMode = z.enum(["parallel", "sequential"]);

export const RefineTerms = z.object({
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
  executor: Player,
  improver: Player.describe("Also of the selection and the reflection."),
});
export type RefineTerms = z.infer<typeof RefineTerms>;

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
  ...RefineTerms.shape,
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
