import * as z from "zod";
import type { Effect } from "../agent/gate/effect.ts";
import type { Env } from "../lib/home.ts";
import type { ImagePart } from "../protocol/conversation.ts";
import type { CallDisplay } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/run-config.ts";
import type { Model } from "../providers/model.ts";
import type { UserConfig } from "./config.ts";
import type { Feature } from "./feature.ts";
import type { ProjectContext } from "./project.ts";
import type { Run } from "./run/run.ts";

export interface CallContext {
  run: Run;
  callId: string;
  /** The most text that this result may hold. It follows the model's window. */
  maxChars: number;
}

export interface ToolContext extends CallContext {
  /** What the gate allowed. Act on its paths, not on the arguments' again: a link may have moved since. */
  effect: Effect;
}

/** A call with valid arguments, as a feature sees it before and after. */
export interface ToolCall extends ToolContext {
  tool: string;
  input: unknown;
}

export interface RunningContext extends ToolContext {
  /** Shows output live. The model gets only the result. */
  output(text: string): void;
}

export interface ToolOutput {
  /** For the model. */
  text: string;
  images?: ImagePart[];
  isError?: boolean;
  /** For screens and scripts. */
  details?: JsonObject;
  /** How a command ended, in a few words, for the run's checkpoint. */
  outcome?: string;
  /** Writes that must be stored if and only if this result is. */
  inSameTransaction?(): void;
}

/** What decides whether a tool is of any use in a run. */
export interface Setting {
  model: Model;
  config: UserConfig;
  env: Env;
  attended: boolean;
  /** Absent for a run of a special kind, which has no servers and no earlier runs. */
  site: ProjectContext | undefined;
}

export interface Tool<Input = unknown> {
  name: string;
  description: string;
  input: z.ZodType<Input>;
  /** Shown to the model in place of the schema derived from `input`. */
  jsonSchema?: JsonObject;
  /** How screens show a call. Arguments that are invalid are left out. The model never sees the description. */
  describe?(input: Partial<Input>): CallDisplay;
  /** Every tool costs every request, so one that cannot be used says so here. */
  offered?(setting: Setting): boolean;
  /** Must reveal nothing and change nothing: it runs before the gate has decided. */
  effect(input: Input, context: CallContext): Effect | Promise<Effect>;
  /** The unified diff that a person is asked to approve. Throws if the call could not succeed. */
  preview?(input: Input, context: ToolContext): string | Promise<string>;
  /** What it throws reaches the model as an error result, so the message should say how to go on. */
  run(input: Input, context: RunningContext): ToolOutput | Promise<ToolOutput>;
}

export const defineTool = <Input>(tool: Tool<Input>) => tool;

/** Asks the named tool to describe a call. The arguments have not been checked yet, and may be anything. */
export function describeCall(features: readonly Feature[], name: string, args: unknown): CallDisplay | undefined {
  const tool = features.flatMap(({ tools }) => tools ?? []).find((tool) => tool.name === name);
  if (!tool?.describe) return undefined;
  const fields = tool.input instanceof z.ZodObject ? Object.entries<z.ZodType>(tool.input.shape) : [];
  const valid = fields.map(([key, field]) => [key, field.safeParse(Reflect.get(Object(args), key)).data]);
  return tool.describe(Object.fromEntries(valid));
}
