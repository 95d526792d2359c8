import type { Action } from "../../protocol/decisions.ts";
import type { Refusal } from "../../protocol/records.ts";

/** What a call declares that it will do. The gate decides from this alone, and the tool is then held to it. */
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

export const OWN: Effect = { kind: "own" };

export const pathsOf = (effect: Effect) => [...(effect.reads ?? []), ...(effect.writes ?? [])];
