/** Passes a person's change of mode on to the session's live run. */

import type { SessionSettings } from "../protocol/records.ts";
import type { Client } from "../runtime/client.ts";

/** Longer than the pause between two presses of one key. */
const AUTO_DELAY_MS = 700;

/**
 * `ask` holds at once, and so does plan mode, as `ask`: a live run cannot become a plan run. `auto` waits a moment,
 * because a key that cycles the modes passes it on the way to `plan`, and that must not allow the waiting call.
 */
export function livePermission(client: Client, sessionId: string, report: (error: unknown) => void) {
  const switchTo = (permission: "ask" | "auto") => client.call("approvals.setPermission", { sessionId, permission });
  let timer: Timer | undefined;
  return async ({ permission, plan }: SessionSettings) => {
    if (permission || plan) clearTimeout(timer);
    if (plan || permission === "ask") await switchTo("ask");
    else if (permission === "auto") timer = setTimeout(() => switchTo("auto").catch(report), AUTO_DELAY_MS).unref();
  };
}
