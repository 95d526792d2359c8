import type { SessionSettings } from "../../protocol/records.ts";
import type { Store } from "../../store/store.ts";

export const settingsOf = (store: Store, sessionId: string): SessionSettings =>
  store.entries.latest(sessionId, "settings")?.settings ?? {};

/** Settings are entries, so each branch has its own. A key given as undefined is cleared. */
export function changeSettings(store: Store, sessionId: string, change: SessionSettings): SessionSettings {
  return store.transaction(() => {
    const before = settingsOf(store, sessionId);
    const settings = { ...before, ...change };
    if (!Bun.deepEquals(before, settings)) store.entries.append(sessionId, null, { kind: "settings", settings });
    return settings;
  });
}
