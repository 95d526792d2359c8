/** Reads the list from the store: one run for each session that waits, works or has lately ended. */

import { cutEnd } from "../../lib/text.ts";
import { type Decision, isForJob } from "../../protocol/decisions.ts";
import type { RunEvent } from "../../protocol/events.ts";
import type { RunRecord } from "../../protocol/records.ts";
import { headOf, projectOf } from "../../sandbox/git/workspace.ts";
import type { Store } from "../../store/store.ts";
import { type CheckState, nextCheckState } from "../../ui/check-state.ts";
import { displayOf, subjectOf } from "../../ui/conversation-words.ts";
import { type ListedRun, RunState } from "./schemas.ts";

const LATELY_MS = 24 * 60 * 60_000;
const MAX_ACTIVITY_CHARS = 500;
/** Enough to reach back to a slow call past the quick ones that ran beside it. */
const LATEST_EVENTS = 32;

/** Leaves out the sessions that xagent starts for itself, such as an evaluation's trials. */
const IS_LISTED = "(SELECT kind = 'main' AND parent_id IS NULL FROM sessions WHERE sessions.id = session_id)";

export function listRuns(store: Store, endedLimit: number): ListedRun[] {
  const active = new Set([...waitingSessions(store), ...workingSessions(store)]);
  const ended = endedSessions(store, endedLimit + active.size).filter((sessionId) => !active.has(sessionId));
  return [...active, ...ended.slice(0, endedLimit)]
    .flatMap((sessionId) => listedRun(store, sessionId) ?? [])
    .sort((a, b) => RunState.options.indexOf(a.state) - RunState.options.indexOf(b.state));
}

/** The one that has waited longest comes first. The inner query reads only an index. */
export const waitingSessions = (store: Store) =>
  sessionIds(
    store,
    `SELECT session_id FROM decisions WHERE rowid IN (SELECT rowid FROM decisions WHERE pending = 1) AND ${IS_LISTED}
     GROUP BY session_id ORDER BY min(rowid)`,
  );

/** The newest session comes first, so that a row stays in its place when its next slice starts. */
const workingSessions = (store: Store) =>
  sessionIds(
    store,
    `SELECT session_id FROM runs INDEXED BY one_live_run WHERE ended_at IS NULL AND parent_run_id IS NULL AND ${IS_LISTED}
     ORDER BY (SELECT rowid FROM sessions WHERE sessions.id = session_id) DESC`,
  );

/**
 * The one that ended last comes first. A compaction or a person's own command has no request, and does not count.
 * `LIMIT -1` makes SQLite sort first, so that it tests only the few rows that it needs.
 */
const endedSessions = (store: Store, limit: number) =>
  sessionIds(
    store,
    `SELECT DISTINCT session_id FROM (
       SELECT id AS ended_id, session_id FROM runs WHERE ended_at > ? AND parent_run_id IS NULL ORDER BY ended_at DESC LIMIT -1)
     WHERE ${IS_LISTED} AND (SELECT request != '' FROM run_terms WHERE run_id = ended_id) LIMIT ?`,
    new Date(Date.now() - LATELY_MS).toISOString(),
    limit,
  );

const sessionIds = ({ sql }: Store, query: string, ...values: (string | number)[]) =>
  sql.all<{ session_id: string }>(query, ...values).map((row) => row.session_id);

/** A damaged run or decision is left out, so that it does not hide the others. */
function listedRun(store: Store, sessionId: string): ListedRun | undefined {
  const { title, liveRunId } = store.sessions.get(sessionId);
  const decisions = store.sql
    .all<{ json: string }>(
      "SELECT json FROM decisions WHERE session_id = ? AND pending = 1 AND json_valid(json) ORDER BY rowid",
      sessionId,
    )
    .map(({ json }): Decision => JSON.parse(json));
  const runId = liveRunId ?? store.runs.latestAsked(sessionId) ?? decisions[0]?.runId ?? "";
  const run = store.runs.find(runId);
  if (!run) return undefined;

  const { sandbox } = store.runs.inputs(runId).config;
  const isLive = run.endedAt === null;
  // A run's own status does not say that its subagent waits.
  const blocking = decisions.find((decision) => !isForJob(decision));
  return {
    ...run,
    status: blocking ? (blocking.kind === "approval" ? "waiting_for_approval" : "waiting_for_answer") : run.status,
    state: decisions.length > 0 ? "waiting" : isLive ? "working" : "ended",
    name: title,
    project: projectOf(sandbox).folder,
    branch: headOf(sandbox.git),
    decisions,
    ...(isLive ? progressOf(store, run) : { activity: null, retryAt: null }),
    total: totalOf(store, runId),
  };
}

function progressOf(store: Store, run: RunRecord): Pick<ListedRun, "activity" | "retryAt"> {
  const newestFirst = store.sql
    .all<{ json: string }>(
      `SELECT json FROM events WHERE run_id = ?
       AND type IN ('tool.started', 'tool.completed', 'tool.refused', 'check.started', 'check.completed', 'notice')
       AND json_valid(json) ORDER BY seq DESC LIMIT ?`,
      run.runId,
      LATEST_EVENTS,
    )
    .map(({ json }): RunEvent => JSON.parse(json));
  const activity = runningCall(newestFirst, run) ?? runningCheck(newestFirst) ?? workingAttempts(store, run);
  const retryAt = newestFirst[0]?.type === "notice" && newestFirst[0].retryAt;
  return {
    activity: activity ? cutEnd(activity, MAX_ACTIVITY_CHARS) : null,
    retryAt: retryAt && Date.parse(retryAt) > Date.now() ? retryAt : null,
  };
}

function runningCall(newestFirst: RunEvent[], { workingDirectory }: RunRecord) {
  const hasEnded = (callId: string) =>
    newestFirst.some((event) => event.type !== "tool.started" && "callId" in event && event.callId === callId);
  const call = newestFirst.filter((event) => event.type === "tool.started").find(({ callId }) => !hasEnded(callId));
  const display = call && displayOf(call);
  return display && `${display.verb} ${subjectOf(display, workingDirectory)}`.trim();
}

function runningCheck(newestFirst: RunEvent[]) {
  const check = newestFirst.reduceRight<CheckState | undefined>(nextCheckState, undefined);
  return check?.status === "running" ? `Check ${check.command}` : undefined;
}

function workingAttempts({ runs }: Store, { runId }: RunRecord) {
  const { attempts } = runs.inputs(runId).config;
  if (!attempts) return undefined;
  const live = runs.idsWhere([["parent_run_id = ? AND ended_at IS NULL", runId]]).length;
  return live > 0 ? `Working on ${live} of ${attempts} attempts` : undefined;
}

/** The time between a stop and its continuation does not count. */
function totalOf({ sql }: Store, runId: string): ListedRun["total"] {
  const family = sql.all<{ isSlice: number; startedAt: string; endedAt: string | null; costUsd: number | null }>(
    `WITH RECURSIVE
       slices (id) AS (SELECT ? UNION SELECT resumed_from_run_id FROM runs JOIN slices USING (id)),
       family (id) AS (SELECT id FROM slices UNION SELECT runs.id FROM runs JOIN family ON parent_run_id = family.id)
     SELECT parent_run_id IS NULL AS isSlice, started_at AS startedAt, ended_at AS endedAt,
       iif(json_valid(usage), usage ->> 'costUsd', NULL) AS costUsd
     FROM family CROSS JOIN runs USING (id)`,
    runId,
  );
  const slices = family.filter(({ isSlice }) => isSlice);
  const durations = slices.map(
    ({ startedAt, endedAt }) => (endedAt ? Date.parse(endedAt) : Date.now()) - Date.parse(startedAt),
  );
  const costs = family.flatMap(({ costUsd }) => costUsd ?? []);
  const sum = (values: number[]) => values.reduce((total, value) => total + value, 0);
  return { slices: slices.length, durationMs: sum(durations), costUsd: costs.length > 0 ? sum(costs) : null };
}

/** It changes with every event that can change the list. Streamed text cannot. */
export const listRevision = ({ sql }: Store) =>
  sql.get<{ id: number }>(
    "SELECT id FROM events WHERE type NOT IN ('message.delta', 'tool.output', 'heartbeat') ORDER BY id DESC LIMIT 1",
  )?.id ?? 0;
