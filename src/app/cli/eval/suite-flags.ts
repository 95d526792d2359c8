import type { Command } from "commander";
import { collect } from "../../../ui/cli/flags.ts";
import { JOBS } from "../experiment.ts";

export interface SuiteFlags {
  task?: string[];
  except?: string[];
  jobs?: number;
}

export const addSuiteFlags = (command: Command) =>
  command
    .argument("<suite>", "a folder of tasks, or a shipped suite: coding, planning")
    .option("--task <name>", "only this task (repeatable)", collect)
    .option("--except <name>", "leave this task out (repeatable)", collect)
    .option(...JOBS);

export const suiteOf = (suite: string, { task, except, jobs }: SuiteFlags) => ({ suite, tasks: task, except, jobs });
