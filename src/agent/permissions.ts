/** The gate's rules: which parts of an effect need a yes under which permission. */

import { SANDBOXED_WORK } from "../protocol/decisions.ts";
import type { Refusal } from "../protocol/records.ts";
import type { Permission, RunConfig } from "../protocol/run-config.ts";
import { ANY_HOST, grantedRule, netGrant } from "../sandbox/network/rules.ts";
import type { Effect } from "./tool.ts";

const RUNS_UNASKED: Record<Permission, Effect["kind"][]> = {
  ask: ["own", "read"],
  auto: ["own", "read", "workspace", "network"],
  full: ["own", "read", "workspace", "network", "external", "outside"],
};

export interface Need {
  kind: Effect["kind"];
  /** The word that `--allow` takes for it. */
  name: string;
  /** What a yes is remembered as. Without one it cannot be remembered. */
  subject: string | undefined;
}

/** The host that a grant or a subject names. `net:*` names none: it is a grant like any other. */
export const hostOf = (name = "") => (grantedRule(name) === ANY_HOST ? undefined : grantedRule(name));

/** Whether a yes for the workspace also holds in the other worktrees of its repository. */
export const isForProject = (subject: string) => subject === SANDBOXED_WORK || !!hostOf(subject);

export const grantsOf = ({ grants = [], host }: Effect) => [
  ...grants.map(({ name }) => name),
  ...(host ? [netGrant(host)] : []),
];

export function unmetNeeds(
  tool: string,
  effect: Effect,
  config: Pick<RunConfig, "permission" | "allow" | "attended">,
  isRemembered: (subject: string) => boolean,
): Need[] {
  const needs: Need[] = [
    { kind: effect.kind, name: tool, subject: effect.kind === "outside" ? undefined : effect.subject },
    ...grantsOf(effect).map(
      (name): Need => ({ kind: "external", name, subject: hostOf(name) ? name : `grant:${name}` }),
    ),
  ];
  return needs.slice(effect.isChosen ? 1 : 0).filter(({ kind, name, subject }) => {
    if (RUNS_UNASKED[config.permission].includes(kind)) return false;
    if (kind === "outside") return true;
    if (config.allow.includes(name)) return false;
    if (kind === "workspace" && config.attended && isRemembered(SANDBOXED_WORK)) return false;
    if (subject !== undefined && hostOf(subject)) return !isRemembered(subject);
    // Somebody gave that yes while watching. It says nothing about a run that nobody watches.
    return !(config.attended && subject !== undefined && isRemembered(subject));
  });
}

/** As it would be typed into a shell. */
export const flagFor = (name: string) =>
  `--allow ${/^[\w@%+=:./-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`}`;

/** The narrowest flags that would have met all of these needs. */
export function flagsFor(needs: Need[], instead: string[] = []): string {
  if (needs.some(({ kind }) => kind === "outside")) return instead.map(flagFor).join(" ") || "--full-permission";
  const allow = needs.map(({ name }) => flagFor(name)).join(" ");
  return needs.every(({ kind }) => RUNS_UNASKED.auto.includes(kind)) ? `--auto (or ${allow})` : allow;
}

const HARMLESS: Effect["kind"][] = ["own", "read", "network"];

/** The gate's first step. No permission, approval or policy comes before it. */
export function refusedByPlanMode(effect: Effect, config: Pick<RunConfig, "plan" | "planShell">): Refusal | undefined {
  if (!config.plan) return undefined;
  const refuse = (reason: string): Refusal => ({ code: "plan_mode", reason });
  if (effect.command !== undefined && !config.planShell)
    return refuse("Plan mode runs no commands. Use the file and search tools.");
  if (HARMLESS.includes(effect.kind) && !effect.grants?.length)
    return effect.notInPlan ? refuse(effect.notInPlan) : undefined;
  if (effect.command !== undefined) return refuse('Plan mode runs commands only with scope "read" and no grants.');
  return refuse("Plan mode can only read. Put this step in the plan instead.");
}
