/** A call as the person who is asked about it sees it. */

import type { Action } from "../../protocol/decisions.ts";
import type { CallContext, Tool } from "../../runtime/tool.ts";
import { type Effect, pathsOf } from "./effect.ts";

export async function describeAction(tool: Tool, args: unknown, effect: Effect, call: CallContext): Promise<Action> {
  const paths = pathsOf(effect);
  return {
    effect: effect.kind === "outside" || !effect.grants?.length ? effect.kind : "external",
    summary: [tool.name, effect.command ?? effect.url ?? paths.join(", ")].join(" ").trim(),
    reason: effect.why,
    command: effect.command,
    url: effect.url,
    diff: await tool.preview?.(args, { ...call, effect }),
    paths,
    grants: effect.grants,
    args,
  };
}

/** Decisions are redacted like every event, and a person must know when they are not seeing all of a call. */
export function warnIfMasked(action: Action, { services }: CallContext["run"]): Action {
  if (Bun.deepEquals(services.redactor.redactDeep(action), action)) return action;
  const warning = "Text that looks like a credential is shown as [redacted]. The call has the real text";
  return withReason(action, warning);
}

export const withReason = (action: Action, more: string | undefined): Action =>
  more ? { ...action, reason: [action.reason, more].filter(Boolean).join(". ") } : action;
