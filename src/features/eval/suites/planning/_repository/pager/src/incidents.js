import { fingerprint } from "./fingerprint.js";
import { queuePage } from "./outbox.js";
import { onCall } from "./rota.js";

export function receive(state, alert, now) {
  const key = fingerprint(alert);
  if (alert.state === "resolved") {
    delete state.incidents[key];
  } else if (!state.incidents[key]) {
    state.incidents[key] = { alert, openedAt: now };
    queuePage(state, onCall(now), alert, now);
  }
}
