import type { Sql } from "./database.ts";

/** Defaults that xagent itself changes. config.json is the person's, and wins over these. */
export function settingTable(sql: Sql) {
  return {
    get: (key: string) => sql.get<{ value: string }>("SELECT value FROM settings WHERE key = ?", key)?.value,
    set: (key: string, value: string) => void sql.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value),
    remove: (key: string) => void sql.run("DELETE FROM settings WHERE key = ?", key),
  };
}
