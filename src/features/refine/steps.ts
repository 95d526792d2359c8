/** What the steps of a refinement are given, and what each leaves in the store. */
import { type Ended, faultOf } from "../eval/trials/bench-run.ts";
import { type Experiment, Halt } from "../eval/trials/experiment.ts";
import type { Player } from "../eval/trials/probe.ts";
import type { Task } from "../eval/trials/task.ts";
import { type VariantFiles, versionFiles } from "../variants/index.ts";
import type { LedgerEntry, RefineTerms } from "./schemas.ts";

export interface Setting {
  experiment: Experiment;
  terms: RefineTerms;
  task: Task;
  hide: string[];
  executor: Player;
  improver: Player & { contextWindow: number };
}

/** Null is no variant at all. */
export type Version = string | null;

export interface Done extends LedgerEntry {
  /** The run's final reply, or the selector's reason. */
  text: string;
  /** Of an execution: what it did to the workspace, as a diff. */
  changes?: string;
  /** Of the selection: the name of the execution chosen. */
  choice?: string | undefined;
}

/** A version, with the improver's reason for it and how the agent then behaved. */
export interface Tried {
  proposal: Done;
  execution: Done;
}

export const pinOf = (scope: string, version: Version) => (version === null ? null : { scope, version });

export const filesOf = (home: string, scope: string, version: Version): VariantFiles =>
  version === null ? new Map() : versionFiles(home, { scope, version });

/** A provider's failure is no evidence about a variant, so it stops the refinement, which can be resumed. */
export function entryOf(name: string, kind: Done["kind"], version: Version, { record, usage, seconds }: Ended): Done {
  const { runId, sessionId, terminalCode, terminalReason, text } = record;
  if (terminalCode && faultOf(record)) throw new Halt({ code: terminalCode, reason: `${name}: ${terminalReason}` });
  return { name, kind, version, runId, sessionId, terminalCode, usage, seconds, retried: false, problem: null, text };
}
