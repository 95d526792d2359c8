import type { EventType, RunEvent } from "../protocol/events.ts";
import { parseTagged } from "./damage.ts";
import type { Sql } from "./database.ts";

interface Row {
  id: number;
  session_id: string;
  type: string;
  json: string;
}

const parse = <Type extends EventType = EventType>({ json, session_id, type }: Row) =>
  parseTagged<RunEvent<Type>>(json, session_id, "type", type);

export function eventTable(sql: Sql) {
  const where = <Type extends EventType = EventType>(condition: string, ...values: (string | number | null)[]) =>
    sql.all<Row>(`SELECT * FROM events WHERE ${condition}`, ...values).map(parse<Type>);

  return {
    lastSeq: (runId: string) => sql.value<number>("SELECT max(seq) FROM events WHERE run_id = ?", runId) ?? 0,

    add(event: RunEvent) {
      const values = [event.sessionId, event.runId, event.seq, event.type, JSON.stringify(event)];
      sql.run("INSERT INTO events (session_id, run_id, seq, type, json) VALUES (?, ?, ?, ?, ?)", ...values);
    },

    ofRun: (runId: string, afterSeq: number, limit: number, type?: string) =>
      where(
        "run_id = ? AND seq > ? AND type = ifnull(?, type) ORDER BY seq LIMIT ?",
        runId,
        afterSeq,
        type ?? null,
        limit,
      ),

    /** A run's latest events of one type, newest first. */
    latest: <Type extends EventType>(runId: string, type: Type, limit: number) =>
      where<Type>("run_id = ? AND type = ? ORDER BY seq DESC LIMIT ?", runId, type, limit),

    /** The text that a run had streamed of a reply that it neither completed nor discarded. */
    unfinishedReply: (runId: string) =>
      sql.value<string>(
        `SELECT group_concat(json ->> 'text', '' ORDER BY seq) FROM events
         WHERE run_id = ?1 AND type = 'message.delta' AND json_valid(json) AND json ->> 'kind' = 'text' AND seq > ifnull((
           SELECT seq FROM events WHERE run_id = ?1 AND json_valid(json) AND (
             (type = 'message.completed' AND json ->> 'kind' != 'steering')
             OR (type = 'notice' AND json ->> 'discardedMessageIds' IS NOT NULL))
           ORDER BY seq DESC LIMIT 1), 0)`,
        runId,
      ),

    /** How many steering messages a run took in after the last text that it streamed. */
    steeringAfterText: (runId: string) =>
      sql.get<{ count: number }>(
        `SELECT count(*) AS count FROM events
         WHERE run_id = ?1 AND type = 'message.completed' AND json_valid(json) AND json ->> 'kind' = 'steering'
           AND seq > (SELECT max(seq) FROM events WHERE run_id = ?1 AND type = 'message.delta')`,
        runId,
      )?.count,

    /** A session's events of those types, its children's too, the oldest first. */
    ofTypes: <Type extends EventType>(sessionId: string, types: Type[]) =>
      where<Type>(
        "session_id = ? AND type IN (SELECT value FROM json_each(?)) ORDER BY id",
        sessionId,
        JSON.stringify(types),
      ),

    /** The starts and ends of a session's calls of those tools, its children's too, the oldest first. */
    ofTools: (sessionId: string, tools: string[]) =>
      where<"tool.started" | "tool.completed">(
        `session_id = ? AND type IN ('tool.started', 'tool.completed')
         AND json_valid(json) AND json ->> 'tool' IN (SELECT value FROM json_each(?)) ORDER BY id`,
        sessionId,
        JSON.stringify(tools),
      ),

    /** A cursor is a position among all the events of a session, whichever run and process wrote them. */
    endCursor: (sessionId: string) =>
      sql.value<number>("SELECT max(id) FROM events WHERE session_id = ?", sessionId) ?? 0,

    cursorBefore: (runId: string) =>
      (sql.value<number>("SELECT id FROM events WHERE run_id = ? AND seq = 1", runId) ?? 1) - 1,

    afterCursor: (sessionId: string, cursor: number, limit: number) =>
      sql
        .all<Row>("SELECT * FROM events WHERE session_id = ? AND id > ? ORDER BY id LIMIT ?", sessionId, cursor, limit)
        .map((row) => ({ cursor: row.id, event: parse(row) })),
  };
}
