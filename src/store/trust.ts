import type { Trust } from "../protocol/trust.ts";
import type { Sql } from "./database.ts";

/** The person's answers, by a hash of what they were shown. */
export function trustTable(sql: Sql) {
  return {
    get: (id: string) => sql.get<{ trust: Trust }>("SELECT trust FROM trust WHERE id = ?", id)?.trust ?? "undecided",
    set: (id: string, trust: Trust) => void sql.run("INSERT OR REPLACE INTO trust VALUES (?, ?)", id, trust),
  };
}
