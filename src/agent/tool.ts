/** A tool is a value: a name, a schema, the effect that a call would have, and a function. */

import * as z from "zod";
import type { ImagePart } from "../protocol/conversation.ts";
import type { Action } from "../protocol/decisions.ts";
import type { CallDisplay, Refusal } from "../protocol/records.ts";
import type { JsonObject } from "../protocol/run-config.ts";
import type { ToolSchema } from "./prompt/prefix.ts";

/** `Extra` is what the tool's owner adds to the context of each call. */
export interface AgentTool<Input = unknown, Extra = unknown> extends ToolSchema {
  input: z.ZodType<Input>;
  /** How screens show a call. Arguments that are invalid are left out. The model never sees the description. */
  describe?(input: Partial<Input>): CallDisplay;
  /** Must reveal nothing and change nothing: it runs before the gate has decided. */
  effect(input: Input, context: CallInfo & Extra): Effect | Promise<Effect>;
  /** The unified diff that a person is asked to approve. Throws if the call could not succeed. */
  preview?(input: Input, context: CallInfo & Extra & { effect: Effect }): string | Promise<string>;
  /** What it throws reaches the model as an error result, so the message should say how to go on. */
  run(input: Input, context: RunningCall & Extra): ToolOutput | Promise<ToolOutput>;
}

export interface CallInfo {
  callId: string;
  /** The most text that the result may hold. It follows the model's window. */
  maxChars: number;
}

/** A call with valid arguments and a known effect. */
export interface ValidCall extends CallInfo {
  tool: string;
  input: unknown;
  /** Act on its paths, not on the arguments' again: a link may have moved since the gate looked. */
  effect: Effect;
}

export interface RunningCall extends ValidCall {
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
  /** A call whose effect is `own` counts as bookkeeping, unless it sets this. */
  isWork?: boolean;
  /** Writes that must be stored if and only if this result is. */
  inSameTransaction?(): void;
}

/** What a call declares that it will do. The gate decides from this alone. The sandbox holds a command to it; a tool that runs in this process must keep to it. */
export interface Effect {
  kind: Action["effect"];
  /** Real paths. */
  reads?: string[];
  writes?: string[];
  /** The text of a command, for people and policies to read. The gate never interprets it. */
  command?: string;
  /** Where a network call goes. */
  url?: string;
  /** A host that it would reach and that nothing allows yet, as a rule. It needs a yes of its own. */
  host?: string | undefined;
  /** Set when its kind needs no yes: the person has chosen where it goes, or is asked that through `host`. */
  isChosen?: true;
  /** Each grant is an external effect of its own, on top of `kind`. */
  grants?: Action["grants"];
  /** What a yes can be remembered for, such as `edits` or `command:npm test`. */
  subject?: string;
  /** Why the effect is outside, or what else a person must know before saying yes. */
  why?: string;
  /** For an outside effect: the grants that, given in advance, would have done instead. */
  instead?: string[] | undefined;
  /** Why plan mode refuses a call whose kind it would allow. */
  notInPlan?: string | undefined;
  /** Set when the boundary rules the call out whatever anybody says. */
  refusal?: Refusal;
}

/** For a call that touches only the run's own state, such as its checklist. */
export const OWN: Effect = { kind: "own" };

export const pathsOf = (effect: Effect) => [...(effect.reads ?? []), ...(effect.writes ?? [])];

/** Such calls run one at a time. */
export const isChange = ({ kind, grants }: Effect) => !!grants?.length || !["own", "read", "network"].includes(kind);

/** The arguments have not been checked yet, and may be anything. */
export function displayOf(
  tool: Pick<AgentTool, "input" | "describe"> | undefined,
  args: unknown,
): CallDisplay | undefined {
  if (!tool?.describe) return undefined;
  const fields = tool.input instanceof z.ZodObject ? Object.entries<z.ZodType>(tool.input.shape) : [];
  const valid = fields.map(([key, field]) => [key, field.safeParse(Reflect.get(Object(args), key)).data]);
  return tool.describe(Object.fromEntries(valid));
}
