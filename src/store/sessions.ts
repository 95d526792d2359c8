/** The sessions table, and the removal of a session so that none of its text stays on disk. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import { XagentError } from "../protocol/errors.ts";
import type { SessionRecord } from "../protocol/records.ts";
import type { RunKind } from "../protocol/run-config.ts";
import { Sql } from "./database.ts";

const RECORD = `
  SELECT id AS sessionId, kind AS runKind, name, coalesce(name, first_line) AS title, workspace_root AS workspaceRoot,
    working_directory AS workingDirectory, created_at AS createdAt, updated_at AS updatedAt,
    (SELECT id FROM runs WHERE session_id = sessions.id AND ended_at IS NULL AND parent_run_id IS NULL) AS liveRunId,
    (SELECT iif(json_valid(json) AND json ->> 'kind' = 'question', 'answer', 'approval') FROM decisions
     WHERE session_id = sessions.id AND pending = 1 ORDER BY rowid LIMIT 1) AS waitingFor
  FROM sessions`;

const LISTED = "parent_id IS NULL AND kind = 'main'";

export function sessionTable(sql: Sql) {
  const update = (id: string, changes: string, ...values: (string | number)[]) =>
    void sql.run(`UPDATE sessions SET ${changes} WHERE id = ?`, ...values, id);
  const forgetApprovals = (id: string) => sql.run("DELETE FROM approvals WHERE scope = 'session' AND place = ?", id);

  return {
    create(
      id: string,
      workspaceRoot: string,
      workingDirectory: string,
      parentId: string | null = null,
      kind: RunKind = "main",
    ) {
      sql.run(
        `INSERT INTO sessions (id, workspace_root, working_directory, parent_id, kind, first_line, created_at, updated_at)
         VALUES (?1, ?2, ?3, ?4, ?5, '', ?6, ?6)`,
        id,
        workspaceRoot,
        workingDirectory,
        parentId,
        kind,
        new Date().toISOString(),
      );
    },

    belongsToSubagent: (id: string) =>
      sql.get("SELECT 1 FROM sessions WHERE id = ? AND parent_id IS NOT NULL AND kind = 'main'", id) !== undefined,

    get(id: string): SessionRecord {
      const session = sql.get<SessionRecord>(`${RECORD} WHERE id = ?`, id);
      if (!session) throw new XagentError("not_found", `There is no session ${id}. \`xagent sessions\` lists them.`);
      return session;
    },

    /** The most recently used first. */
    list(workspaceRoot: string | undefined, limit: number, offset = 0): SessionRecord[] {
      const page = "ORDER BY updated_at DESC, rowid DESC LIMIT ? OFFSET ?";
      return workspaceRoot === undefined
        ? sql.all(`${RECORD} WHERE ${LISTED} ${page}`, limit, offset)
        : sql.all(`${RECORD} WHERE ${LISTED} AND workspace_root = ? ${page}`, workspaceRoot, limit, offset);
    },

    noteRequest(id: string, firstLine: string) {
      const changes = "updated_at = ?, first_line = iif(first_line = '', ?, first_line)";
      update(id, changes, new Date().toISOString(), firstLine);
    },

    /** What was approved for the old workspace does not follow the session to a new one. */
    move(id: string, workspaceRoot: string, workingDirectory: string) {
      if (this.get(id).workspaceRoot !== workspaceRoot) forgetApprovals(id);
      update(id, "workspace_root = ?, working_directory = ?", workspaceRoot, workingDirectory);
    },

    rename: (id: string, name: string) => update(id, "name = ?", name),

    noteBranchMove: (id: string, cursor: number) =>
      update(id, "branch_moves = branch_moves + 1, moved_after_event = ?", cursor),

    branchMoves: (id: string) =>
      sql.get<{ count: number; cursor: number }>(
        "SELECT branch_moves AS count, moved_after_event AS cursor FROM sessions WHERE id = ?",
        id,
      ) ?? { count: 0, cursor: 0 },

    remove(id: string) {
      forgetApprovals(id);
      sql.run("DELETE FROM sessions WHERE id = ?", id);
    },

    /** Small values that a feature keeps for a session, such as which version of a file the model has read. */
    value: (id: string, key: string) =>
      sql.value<string>("SELECT value FROM session_values WHERE session_id = ? AND key = ?", id, key),

    values: (id: string, keyPrefix: string) =>
      sql.all<{ key: string; value: string }>(
        "SELECT key, value FROM session_values WHERE session_id = ? AND instr(key, ?) = 1",
        id,
        keyPrefix,
      ),

    blankValues: (id: string, keyPrefix: string) =>
      void sql.run("UPDATE session_values SET value = '' WHERE session_id = ? AND instr(key, ?) = 1", id, keyPrefix),

    copyValues: (from: string, to: string) =>
      void sql.run(
        "INSERT INTO session_values SELECT ?, key, value FROM session_values WHERE session_id = ?",
        to,
        from,
      ),

    setValue: (id: string, key: string, value: string) =>
      void sql.run("INSERT OR REPLACE INTO session_values VALUES (?, ?, ?)", id, key, value),
  };
}

/** A deleted row stays in the search index, in free pages and in the log, until each is written anew. */
export function eraseDeleted(sql: Sql) {
  sql.run("INSERT INTO history_words (history_words) VALUES ('optimize')");
  sql.vacuum();
}

/** `xagent doctor --salvage` leaves copies of the store beside it. */
export function eraseFromSalvaged(stateDir: string, sessionId: string) {
  for (const name of readdirSync(stateDir).filter((name) => /^xagent\.salvaged-\d+\.db$/.test(name))) {
    using sql = new Sql(join(stateDir, name));
    if (!sql.get("SELECT 1 FROM sessions WHERE id = ?", sessionId)) continue;
    sessionTable(sql).remove(sessionId);
    eraseDeleted(sql);
  }
}
