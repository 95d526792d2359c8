/** A feature's tool: the agent's kind of tool, whose calls also get the run. */

import {
  type AgentTool,
  type CallInfo,
  displayOf,
  type Effect,
  type RunningCall,
  type ValidCall,
} from "../agent/tool.ts";
import type { Env } from "../lib/home.ts";
import type { Model } from "../providers/model.ts";
import type { UserConfig } from "./config.ts";
import type { Feature, Run } from "./feature.ts";
import type { ProjectContext } from "./project.ts";

export interface Tool<Input = unknown> extends AgentTool<Input, { run: Run }> {
  /** What the manual says of it, in sentences. The model never reads this. */
  details?: string;
  /** Every tool costs every request, so one that cannot be used in a run says so here. */
  offered?(facts: RunFacts): boolean;
}

export const defineTool = <Input>(tool: Tool<Input>) => tool;

/** What is known of a run before its tools are chosen. */
export interface RunFacts {
  model: Model;
  config: UserConfig;
  env: Env;
  attended: boolean;
  project: ProjectContext;
}

export type CallContext = CallInfo & { run: Run };
export type ToolContext = CallContext & { effect: Effect };
export type ToolCall = ValidCall & { run: Run };
export type RunningContext = RunningCall & { run: Run };

/** For a call that was stored without its description. */
export const describeCall = (features: readonly Feature[], name: string, args: unknown) =>
  displayOf(
    features.flatMap(({ tools }) => tools ?? []).find((tool) => tool.name === name),
    args,
  );
