/** Keeps a session busy, for every process, during work that is not a run. */
import type { Store } from "../../store/store.ts";

const HELD_AT = "held-at";
/** A hold is renewed while it lasts, so that of a killed process runs out. */
const [RENEW_MS, LAPSE_MS] = [1_000, 5_000];

export const isHeld = (store: Store, sessionId: string) =>
  Math.abs(Date.now() - Number(store.sessions.value(sessionId, HELD_AT))) < LAPSE_MS;

export function holdSession(store: Store, sessionId: string): Disposable {
  const renew = () => store.sessions.setValue(sessionId, HELD_AT, String(Date.now()));
  renew();
  const timer = setInterval(() => {
    try {
      renew();
    } catch {
      // The work itself reports a store that cannot be written.
    }
  }, RENEW_MS);
  return {
    [Symbol.dispose]() {
      clearInterval(timer);
      store.sessions.blankValues(sessionId, HELD_AT);
    },
  };
}
