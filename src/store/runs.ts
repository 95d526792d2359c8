import { XagentError } from "../protocol/errors.ts";
import {
  type ChecklistItem,
  type Plan,
  type RunRecord,
  STATUS_OF,
  type Status,
  type Stop,
  type TerminalCode,
} from "../protocol/records.ts";
import type { Permission, RunConfig } from "../protocol/run-config.ts";
import { NO_USAGE, type Usage } from "../protocol/usage.ts";
import { DamagedSession, IS_READABLE_RUN, parseStored } from "./damage.ts";
import type { Sql } from "./database.ts";

export interface RunIds {
  runId: string;
  /** The top-level session, also for a child: its events and its decisions belong there. */
  sessionId: string;
  /** The session whose entries are the run's conversation. Only a child's differs. */
  transcriptId: string;
  parentRunId: string | null;
}

export interface LiveRunRow extends RunIds {
  owner: string;
  heartbeatAt: number;
}

interface NewRun extends RunIds {
  owner: string;
  resumedFromRunId: string | null;
  config: RunConfig;
  checklist: ChecklistItem[];
  /** Redacted, for clients. */
  goal: string;
  /** Verbatim, for the model. */
  request: string;
}

interface RunEnd {
  code: TerminalCode;
  reason: string | null;
  text: string;
  output: unknown;
  plan: Plan | null;
}

/** A piece of SQL written in this program, with its one value bound. Without a value it is left out. */
export type Condition = [sql: string, value: string | undefined];

function selecting(conditions: Condition[]) {
  const given = conditions.flatMap(([condition, value]) => (value === undefined ? [] : [{ condition, value }]));
  const where = ["1", ...given.map(({ condition }) => `(${condition})`)].join(" AND ");
  return { clause: `WHERE ${where} ORDER BY runs.rowid DESC`, values: given.map(({ value }) => value) };
}

type JsonColumn = "usage" | "checklist" | "output" | "plan" | "check";
type Row = Omit<RunRecord, JsonColumn> & Record<JsonColumn, string>;

/** A damaged run has no record, so lists go on without it. */
const RECORD = `
  SELECT id AS runId, session_id AS sessionId, status, terminal_code AS terminalCode, terminal_reason AS terminalReason,
    json_extract(pins, '$.kind') AS kind, iif(pins ->> 'plan', 'plan', pins ->> 'permission') AS mode,
    goal, text, json_extract(pins, '$.model') AS model, json_extract(pins, '$.workingDirectory') AS workingDirectory,
    json_extract(pins, '$.workspaceRoot') AS workspaceRoot, usage, plan, output, checklist, transcript_id AS transcriptId,
    parent_run_id AS parentRunId, resumed_from_run_id AS resumedFromRunId,
    (SELECT id FROM runs AS next WHERE next.resumed_from_run_id = runs.id) AS continuedAsRunId,
    json_extract(pins, '$.subagent.profile') AS profile, json_extract(pins, '$.subagent.title') AS title,
    ifnull(CASE WHEN pins ->> 'until' IS NOT NULL THEN (
      SELECT json_object('command', json -> 'command', 'passed', json -> 'passed', 'exitCode', json -> 'exitCode',
        'touched', json -> 'touched')
      FROM events WHERE events.run_id = runs.id AND type = 'check.completed' AND json_valid(json)
      ORDER BY seq DESC LIMIT 1) END, 'null') AS "check",
    started_at AS startedAt, ended_at AS endedAt
  FROM runs JOIN run_terms ON run_id = id AND ${IS_READABLE_RUN}`;

const fromRow = (row: Row): RunRecord => ({
  ...row,
  usage: JSON.parse(row.usage),
  checklist: JSON.parse(row.checklist),
  output: JSON.parse(row.output),
  plan: JSON.parse(row.plan),
  check: JSON.parse(row.check),
});

export function runTable(sql: Sql) {
  function noSuchRun(id: string) {
    const sessionId = sql.value<string>("SELECT session_id FROM runs WHERE id = ?", id);
    if (sessionId) return new DamagedSession(sessionId);
    return new XagentError("not_found", `There is no run ${id}. \`xagent runs\` lists them.`);
  }
  const matches = (id: string, condition: string) => !!sql.get(`SELECT 1 FROM runs WHERE id = ? AND ${condition}`, id);
  const set = (id: string, column: string, value: string | number) =>
    void sql.run(`UPDATE runs SET ${column} = ? WHERE id = ?`, value, id);

  /** Undefined for a run that does not exist or is damaged. */
  function find(id: string): RunRecord | undefined {
    const row = sql.get<Row>(`${RECORD} WHERE id = ?`, id);
    return row && fromRow(row);
  }

  return {
    create(run: NewRun) {
      sql.run(
        `INSERT INTO runs (id, session_id, transcript_id, parent_run_id, resumed_from_run_id, owner, beat_at,
           status, started_at, usage, checklist)
         VALUES (?, ?, ?, ?, ?, ?, ?, 'running', ?, ?, ?)`,
        run.runId,
        run.sessionId,
        run.transcriptId,
        run.parentRunId,
        run.resumedFromRunId,
        run.owner,
        Date.now(),
        new Date().toISOString(),
        JSON.stringify(NO_USAGE),
        JSON.stringify(run.checklist),
      );
      const inputs = [JSON.stringify(run.config), run.goal, run.request];
      sql.run("INSERT INTO run_terms VALUES (?, ?, ?, ?)", run.runId, ...inputs);
    },

    get(id: string): RunRecord {
      const run = find(id);
      if (!run) throw noSuchRun(id);
      return run;
    },

    find,

    /** The ids of the run and of those that it continues, the oldest first. */
    slices(id: string): string[] {
      const ids: string[] = [];
      for (let at: string | null = id; at !== null; at = this.get(at).resumedFromRunId) ids.unshift(at);
      return ids;
    },

    /** What the run was started with. */
    inputs(id: string): { config: RunConfig; request: string } {
      const row = sql.get<{ pins: string; request: string; session_id: string }>(
        "SELECT pins, request, session_id FROM run_terms JOIN runs ON id = run_id WHERE run_id = ?",
        id,
      );
      if (!row) throw noSuchRun(id);
      return { config: parseStored(row.pins, row.session_id), request: row.request };
    },

    /** The one part of its configuration that the person can change while it runs. */
    permission: (id: string) =>
      sql.value<Permission>("SELECT pins ->> 'permission' FROM run_terms WHERE run_id = ?", id),
    setPermission: (id: string, permission: Permission) =>
      void sql.run("UPDATE run_terms SET pins = json_set(pins, '$.permission', ?) WHERE run_id = ?", permission, id),

    /** The newest first. */
    where(conditions: Condition[], limit: number): RunRecord[] {
      const { clause, values } = selecting(conditions);
      return sql.all<Row>(`${RECORD} ${clause} LIMIT ?`, ...values, limit).map(fromRow);
    },

    /** The newest first. */
    idsWhere(conditions: Condition[]): string[] {
      const { clause, values } = selecting(conditions);
      return sql.column(`SELECT id FROM runs ${clause}`, ...values);
    },

    /** The session's latest run that somebody asked for: not a child, a compaction or a command. */
    latestAsked: (sessionId: string) =>
      sql.value<string>(
        `SELECT id FROM runs JOIN run_terms ON run_id = id
         WHERE session_id = ? AND parent_run_id IS NULL AND request != '' ORDER BY runs.rowid DESC LIMIT 1`,
        sessionId,
      ),

    /** Those that began a run, as opposed to continuing one. The latest first. */
    requestsIn: (workspaceRoot: string, limit: number) =>
      sql.column<string>(
        `SELECT goal FROM run_terms WHERE goal != '' AND run_id IN (
           SELECT runs.id FROM sessions JOIN runs ON session_id = sessions.id
           WHERE workspace_root = ? AND kind = 'main' AND parent_run_id IS NULL AND resumed_from_run_id IS NULL
           ORDER BY runs.rowid DESC LIMIT ?)
         ORDER BY rowid DESC`,
        workspaceRoot,
        limit,
      ),

    /** It includes the sessions that xagent started about this one. */
    costOfSession: (sessionId: string) =>
      sql.value<number>(
        `SELECT sum(usage ->> 'costUsd') FROM runs
         WHERE session_id IN (SELECT id FROM sessions WHERE id = ?1 OR parent_id = ?1)`,
        sessionId,
      ) ?? null,

    stopOf: (id: string) =>
      sql.get<Stop>(
        `SELECT id AS runId, terminal_code AS terminalCode, terminal_reason AS terminalReason FROM runs
         WHERE id = ? AND status IN ('interrupted', 'failed')`,
        id,
      ),

    /** Children come before their parents. */
    live: () =>
      sql.all<LiveRunRow>(
        `SELECT id AS runId, session_id AS sessionId, transcript_id AS transcriptId, parent_run_id AS parentRunId,
           owner, beat_at AS heartbeatAt
         FROM runs INDEXED BY live_runs WHERE ended_at IS NULL ORDER BY rowid DESC`,
      ),

    exists: (id: string) => matches(id, "true"),
    isLive: (id: string) => matches(id, "ended_at IS NULL"),
    isDelivered: (id: string) => matches(id, "result_delivered"),
    isInterruptAsked: (id: string) => matches(id, "interrupt_asked"),
    heartbeatAt: (id: string) => sql.value<number>("SELECT beat_at FROM runs WHERE id = ?", id) ?? 0,

    markDelivered: (id: string) => set(id, "result_delivered", 1),
    askInterrupt: (id: string) => set(id, "interrupt_asked", 1),
    heartbeat: (id: string) => set(id, "beat_at", Date.now()),
    /** With no request, a run has nothing to be continued for. */
    forgetRequest: (id: string) => void sql.run("UPDATE run_terms SET request = '' WHERE run_id = ?", id),

    setStatus: (id: string, status: Status) => set(id, "status", status),
    setUsage: (id: string, usage: Usage) => set(id, "usage", JSON.stringify(usage)),
    setChecklist: (id: string, items: ChecklistItem[]) => set(id, "checklist", JSON.stringify(items)),

    end(id: string, { code, reason, text, output, plan }: RunEnd) {
      sql.run(
        `UPDATE runs SET status = ?, terminal_code = ?, terminal_reason = ?, text = ?, output = ?, plan = ?, ended_at = ?
         WHERE id = ?`,
        STATUS_OF[code],
        code,
        reason,
        text,
        JSON.stringify(output),
        JSON.stringify(plan),
        new Date().toISOString(),
        id,
      );
    },
  };
}
