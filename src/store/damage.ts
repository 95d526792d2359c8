/** A row that cannot be read spoils its own session, and no other. */
import { SQLiteError } from "bun:sqlite";
import { XagentError } from "../protocol/errors.ts";
import type { Sql } from "./database.ts";

export class DamagedSession extends XagentError {
  constructor(sessionId: string) {
    super(
      "storage",
      `The session ${sessionId} is damaged: a part of it cannot be read. Other sessions still work. \`xagent sessions remove ${sessionId}\` deletes it.`,
    );
  }
}

export function parseStored<Value>(json: string, sessionId: string): Value {
  try {
    return JSON.parse(json);
  } catch {
    throw new DamagedSession(sessionId);
  }
}

/** For a row whose JSON repeats one of its columns, which shows that it is the object that was stored. */
export function parseTagged<Value>(json: string, sessionId: string, key: keyof Value, tag: string): Value {
  const value = parseStored<Value | null>(json, sessionId);
  if (!value || value[key] !== tag) throw new DamagedSession(sessionId);
  return value;
}

export const IS_READABLE_RUN = ["pins", "usage", "checklist", "output", "plan"]
  .map((column) => `json_valid(${column})`)
  .join(" AND ");

const isTagged = (key: string) => `iif(json_valid(json), json ->> '${key}' IS ${key}, 0)`;
const isMissing = (entryId: string) =>
  `${entryId} IS NOT NULL AND NOT EXISTS (SELECT 1 FROM entries AS other WHERE other.id = ${entryId})`;

const DAMAGE_QUERIES = [
  `sessions WHERE id = ? AND ${isMissing("leaf_id")}`,
  `entries WHERE session_id = ? AND (NOT ${isTagged("kind")} OR ${isMissing("entries.parent_id")})`,
  `events WHERE session_id = ? AND NOT ${isTagged("type")}`,
  `runs LEFT JOIN run_terms ON run_id = id WHERE session_id = ? AND NOT ifnull(${IS_READABLE_RUN}, 0)`,
  "decisions WHERE session_id = ? AND NOT json_valid(json)",
];

/** It reads every row of every session. A subagent's conversation counts as its parent's. */
export function damagedSessions(sql: Sql): string[] {
  function isDamaged(id: string): boolean {
    try {
      return DAMAGE_QUERIES.some((fault) => sql.get(`SELECT 1 FROM ${fault}`, id));
    } catch (error) {
      if (error instanceof SQLiteError && error.code?.includes("CORRUPT")) return true;
      throw error;
    }
  }
  const sessions = sql.all<{ id: string; top: string }>("SELECT id, ifnull(parent_id, id) AS top FROM sessions");
  return [...new Set(sessions.filter(({ id }) => isDamaged(id)).map(({ top }) => top))];
}
