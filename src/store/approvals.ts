import { newId } from "../lib/ids.ts";
import type { Approval, RememberFor } from "../protocol/decisions.ts";
import type { Sql } from "./database.ts";

type Place = Record<"session" | "workspace", string>;

export function approvalTable(sql: Sql) {
  return {
    add(scope: RememberFor, place: string, subjects: string[]) {
      const now = new Date().toISOString();
      for (const subject of subjects) {
        sql.run("INSERT OR IGNORE INTO approvals VALUES (?, ?, ?, ?, ?)", newId("apr"), scope, place, subject, now);
      }
    },

    has: (place: Place, subject: string) =>
      sql.get(
        `SELECT 1 FROM approvals
         WHERE (scope = 'session' AND place = ?1 AND subject = ?3) OR (scope = 'workspace' AND place = ?2 AND subject = ?3)`,
        place.session,
        place.workspace,
        subject,
      ) !== undefined,

    /** The `net:` subjects that hold there. */
    hosts: ({ session, workspace }: Place) =>
      sql
        .all<{ subject: string }>(
          `SELECT subject FROM approvals WHERE subject GLOB 'net:*'
           AND (scope = 'always' OR (scope = 'session' AND place = ?) OR (scope = 'workspace' AND place = ?))`,
          session,
          workspace,
        )
        .map(({ subject }) => subject),

    list: () =>
      sql.all<Approval>(
        "SELECT id AS approvalId, scope, place, subject, created_at AS createdAt FROM approvals ORDER BY rowid",
      ),

    remove: (id: string) => sql.run("DELETE FROM approvals WHERE id = ?", id).changes > 0,
  };
}
