/** What the terminal tells a person who is looking elsewhere: a notification, the bell and its title. */

import { basename } from "node:path";
import { LONG_RUN_MS } from "../../ui/conversation.ts";
import { endingOf } from "../../ui/conversation-words.ts";
import { plainLine } from "../../ui/plain.ts";
import type { App } from "./app.ts";

/** A desktop notification and the bell, unless the terminal has said that it is in front. */
export function mountNotifications(app: App) {
  function notify(words: string) {
    const { keyboard, isHeld } = app.tty;
    // The fixed start matters: in some terminals a leading number makes this sequence a command.
    if (isHeld && !keyboard.hasFocus) keyboard.write(`\x1b]9;xagent: ${plainLine(words, 120)}\x07\x07`);
  }
  app.onEvent((event) => {
    if (event.type === "decision.requested") {
      notify(event.decision.kind === "approval" ? "An approval is waiting" : "A question is waiting");
    }
    if (event.type !== "run.settled" || event.parentRunId || event.continuedAsRunId) return;
    if (event.plan?.outcome === "plan_ready") notify("A plan is ready");
    else if (app.session.conversation.elapsedMs >= LONG_RUN_MS) notify(endingOf(event.terminalCode));
  });
}

/** The state comes first, because a narrow tab shows only the start. */
export function mountTitle(app: App) {
  let ending: string | undefined;
  async function update() {
    const { session } = app;
    const { pending } = await app.client.call("decisions.wait", { sessionId: session.sessionId });
    if (session !== app.session) return;
    const state = pending.length > 0 ? "Waiting" : session.liveRunId ? "Working" : ending;
    const words = [state, plainLine(basename(session.workspaceRoot), 60), session.settings.productName];
    app.tty.setTitle(words.filter(Boolean).join(" · "));
  }
  app.onSession(() => {
    ending = undefined;
    app.attempt(update);
  });
  app.onEvent((event) => {
    if (event.type === "run.settled" && !event.parentRunId) {
      if (event.continuedAsRunId) return;
      ending = event.status !== "completed" ? "Stopped" : event.plan?.outcome === "plan_ready" ? "Plan ready" : "Done";
    }
    if (/^(run\.(started|settled)$|decision\.)/.test(event.type)) app.attempt(update);
  });
}
