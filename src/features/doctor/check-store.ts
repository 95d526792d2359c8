import { counted } from "../../lib/text.ts";
import { DamagedSession, damagedSessions } from "../../store/damage.ts";
import { storePath } from "../../store/store.ts";
import { type Check, exposure } from "./check.ts";

export const checkStore: Check = ({ store, home }) => {
  const path = storePath(home.stateDir);
  const faults = store.sql
    .all<{ integrity_check: string }>("PRAGMA integrity_check(5)")
    .flatMap(({ integrity_check: line }) => (line === "ok" ? [] : line));
  if (faults.length > 0) {
    return {
      status: "failed",
      summary: `${path} is damaged. \`xagent doctor --salvage\` copies what can be read into a new one.`,
      details: [...faults, ...damagedSessions(store.sql).map((id) => `The session ${id} is damaged.`)],
    };
  }
  const damaged = damagedSessions(store.sql);
  if (damaged.length > 0) {
    return {
      status: "failed",
      summary: `${path} holds ${counted(damaged.length, "damaged session")}.`,
      details: damaged.map((id) => new DamagedSession(id).message),
    };
  }
  // SQLite opens a read-only file without complaint, and only a write finds that out.
  store.transaction(() => {
    store.settings.set("doctor", "");
    store.settings.remove("doctor");
  });
  const details = exposure(home.stateDir);
  return { status: details.length > 0 ? "warning" : "ok", summary: `${path} is intact and writable.`, details };
};
