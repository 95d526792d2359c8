/** Which permission a run has. Full Permission is the one that is not simply handed on. */

import type { Notice } from "../../protocol/events.ts";
import type { Permission, RunConfig } from "../../protocol/run-config.ts";
import type { UserConfig } from "../config.ts";
import type { RunOptions } from "./terms.ts";

export function standingPermission(
  sources: (Permission | undefined)[],
  attended: boolean,
  notices: Notice[],
): Permission {
  const given = sources.filter((permission) => permission !== undefined);
  if (attended || given[0] !== "full") return given[0] ?? "ask";
  const text =
    "Full Permission from a setting does not apply to an unattended run. Pass --full-permission for this run.";
  notices.push({ level: "info", code: "full_permission_ignored", text });
  return given.find((permission) => permission !== "full") ?? "ask";
}

/** For a new run. A plan run or a special one never has Full Permission, and falls back on whatever else is set. */
export function firstPermission(
  wishes: RunOptions,
  standing: (Permission | undefined)[],
  notices: Notice[],
): Permission {
  const { permission, plan, special, attended = false } = wishes;
  if (plan || special) return [permission, ...standing].find((given) => given && given !== "full") ?? "ask";
  return permission ?? standingPermission(standing, attended, notices);
}

/** For a run that continues another. Full Permission that was on with a person watching is not left on without one. */
export function continuedPermission(
  old: RunConfig,
  { permission, attended = old.attended }: Pick<RunOptions, "permission" | "attended">,
  config: UserConfig,
  notices: Notice[],
): Permission {
  const lostItsPerson = old.attended && !attended;
  const kept = lostItsPerson ? standingPermission([old.permission, config.permission], false, notices) : old.permission;
  const neverFull = old.plan || old.kind !== "main";
  return neverFull && permission === "full" ? kept : (permission ?? kept);
}
