/** The private transcript: a tree of entries that is only ever appended to. A session points at its current leaf. */

import type { Entry, StoredEntry } from "../protocol/conversation.ts";
import { DamagedSession, parseTagged } from "./damage.ts";
import type { Sql } from "./database.ts";

export interface EntryLink {
  id: number;
  parentId: number | null;
  runId: string | null;
  kind: Entry["kind"];
}

interface Row {
  id: number;
  session_id: string;
  kind: string;
  parent_id: number | null;
  run_id: string | null;
  json: string;
}

const fromRow = (row: Row): StoredEntry => ({
  ...parseTagged<Entry>(row.json, row.session_id, "kind", row.kind),
  id: row.id,
  runId: row.run_id,
});

/** Each entry points at the prefix and the settings in force before it, so finding them needs no walk up the branch. */
type InheritedKind = "prefix" | "settings";

const latestId = (kind: InheritedKind, entryId: string) =>
  `(SELECT iif(kind = '${kind}', id, ${kind}_id) FROM entries WHERE id = ${entryId})`;

export function entryTable(sql: Sql, maskOwn: (text: string) => string) {
  function toJson(entry: Entry): string {
    const json = JSON.stringify(entry);
    if (maskOwn(json) === json) return json;
    const masked = JSON.parse(json, (_, value) => (typeof value === "string" ? maskOwn(value) : value));
    return JSON.stringify({ ...entry, masked });
  }

  const leafOf = (sessionId: string) =>
    sql.value<number>("SELECT leaf_id FROM sessions WHERE id = ?", sessionId) ?? null;

  const setLeaf = (sessionId: string, id: number | bigint | null) =>
    void sql.run("UPDATE sessions SET leaf_id = ? WHERE id = ?", id, sessionId);

  const append = (sessionId: string, runId: string | null, entry: Entry): StoredEntry =>
    sql.transaction(() => {
      const { lastInsertRowid } = sql.run(
        `INSERT INTO entries (session_id, parent_id, run_id, kind, prefix_id, settings_id, json)
           VALUES (?1, ?2, ?3, ?4, ${latestId("prefix", "?2")}, ${latestId("settings", "?2")}, ?5)`,
        sessionId,
        leafOf(sessionId),
        runId,
        entry.kind,
        toJson(entry),
      );
      setLeaf(sessionId, lastInsertRowid);
      return { ...entry, id: Number(lastInsertRowid), runId };
    });

  return {
    leafOf,
    setLeaf,

    /** Every branch, parents before their children. */
    links: (sessionId: string) =>
      sql.all<EntryLink>(
        "SELECT id, parent_id AS parentId, run_id AS runId, kind FROM entries WHERE session_id = ? ORDER BY id",
        sessionId,
      ),

    append,

    /** Appends copies of another session's entries. Its permission is not copied. */
    copy(sessionId: string, entries: StoredEntry[]) {
      const copies = new Map<number | null, number>();
      for (const { id, runId, ...entry } of entries) {
        if (entry.kind === "compaction") entry.keptFrom = copies.get(entry.keptFrom) ?? null;
        if (entry.kind === "settings") entry.settings.permission = undefined;
        copies.set(id, append(sessionId, runId, entry).id);
      }
    },

    /** Ends the branch just before that entry, which stays in the tree. */
    leaveOut: (sessionId: string, id: number) =>
      void sql.run(
        "UPDATE sessions SET leaf_id = (SELECT parent_id FROM entries WHERE id = ?) WHERE id = ?",
        id,
        sessionId,
      ),

    /** The current branch, newest first, read only as far as the caller goes. */
    *walkBack(sessionId: string, from = leafOf(sessionId)): Generator<StoredEntry> {
      for (let id = from; id !== null; ) {
        const row = sql.get<Row>("SELECT * FROM entries WHERE id = ? AND session_id = ?", id, sessionId);
        if (!row && id !== from) throw new DamagedSession(sessionId);
        if (!row) return;
        yield fromRow(row);
        id = row.parent_id;
      }
    },

    latest<Kind extends InheritedKind>(sessionId: string, kind: Kind): StoredEntry<Kind> | undefined {
      const row = sql.get<Row>(`SELECT * FROM entries WHERE id = ${latestId(kind, "?")}`, leafOf(sessionId));
      return row && (fromRow(row) as StoredEntry<Kind>);
    },
  };
}
