/** Approvals and questions that wait for the person, and the approvals that the person asked to have remembered. */

import { newId } from "../lib/ids.ts";
import type { Answer, Approval, Decision, RememberFor } from "../protocol/decisions.ts";
import { parseStored } from "./damage.ts";
import type { Sql } from "./database.ts";

interface Row {
  session_id: string;
  pending: number;
  answer: string | null;
  json: string;
}

export function decisionTable(sql: Sql) {
  const bumpRevision = (sessionId: string) =>
    sql.run("UPDATE sessions SET decision_revision = decision_revision + 1 WHERE id = ?", sessionId);

  return {
    add(sessionId: string, decision: Decision) {
      const json = JSON.stringify(decision);
      sql.run("INSERT INTO decisions (id, session_id, json) VALUES (?, ?, ?)", decision.decisionId, sessionId, json);
      bumpRevision(sessionId);
    },

    find(id: string) {
      const row = sql.get<Row>("SELECT * FROM decisions WHERE id = ?", id);
      if (!row) return undefined;
      const answer: Answer | undefined = row.answer === null ? undefined : JSON.parse(row.answer);
      const decision = parseStored<Decision>(row.json, row.session_id);
      return { sessionId: row.session_id, pending: row.pending === 1, answer, decision };
    },

    /** With no answer, the decision is withdrawn. */
    resolve(sessionId: string, id: string, answer: Answer | null) {
      sql.run("UPDATE decisions SET pending = 0, answer = ? WHERE id = ?", answer && JSON.stringify(answer), id);
      bumpRevision(sessionId);
    },

    pending: (sessionId: string): Decision[] =>
      sql
        .column<string>("SELECT json FROM decisions WHERE session_id = ? AND pending = 1 ORDER BY rowid", sessionId)
        .map((json) => parseStored<Decision>(json, sessionId)),

    /** Those that are pending though their run has ended, as a job's may be, with the process that waits for each. */
    outlivingRuns: () =>
      sql
        .all<Row & { owner: string }>(
          `SELECT decisions.session_id, json, owner FROM decisions
           JOIN runs ON runs.id = iif(json_valid(json), json ->> 'runId', '')
           WHERE decisions.rowid IN (SELECT rowid FROM decisions WHERE pending = 1) AND ended_at IS NOT NULL`,
        )
        .map(({ json, session_id, owner }) => ({ owner, decision: parseStored<Decision>(json, session_id) })),

    revision: (sessionId: string) =>
      sql.value<number>("SELECT decision_revision FROM sessions WHERE id = ?", sessionId) ?? 0,
  };
}

/** The session and the workspace that a call is made in. */
type CallScopes = Record<"session" | "workspace", string>;

export function approvalTable(sql: Sql) {
  return {
    add(scope: RememberFor, place: string, subjects: string[]) {
      const now = new Date().toISOString();
      for (const subject of subjects) {
        sql.run("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?)", newId("apr"), scope, place, subject, now);
      }
    },

    has: (place: CallScopes, subject: string) =>
      sql.get(
        `SELECT 1 FROM approvals
         WHERE (scope = 'session' AND place = ?1 AND subject = ?3) OR (scope = 'workspace' AND place = ?2 AND subject = ?3)`,
        place.session,
        place.workspace,
        subject,
      ) !== undefined,

    /** The `net:` subjects that are approved there. */
    hosts: ({ session, workspace }: CallScopes) =>
      sql.column<string>(
        `SELECT subject FROM approvals WHERE subject GLOB 'net:*'
         AND (scope = 'always' OR (scope = 'session' AND place = ?) OR (scope = 'workspace' AND place = ?))`,
        session,
        workspace,
      ),

    list: () =>
      sql.all<Approval>(
        "SELECT id AS approvalId, scope, place, subject, created_at AS createdAt FROM approvals ORDER BY rowid",
      ),

    remove: (id: string) => sql.run("DELETE FROM approvals WHERE id = ?", id).changes > 0,
  };
}
