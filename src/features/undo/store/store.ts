/**
 * snapshots.db: what runs changed, and what those paths held. It is apart from xagent.db because it is large,
 * and because deleting it loses only the ability to undo.
 */

import { join } from "node:path";
import { makePrivateFolder } from "../../../lib/home.ts";
import { Sql } from "../../../store/database.ts";
import type { PathChange, PathEntry, RestorableEntry } from "./entry.ts";
import type { Gap, GapReason } from "./gaps.ts";
import { ObjectStore } from "./objects.ts";

const MIGRATIONS = [
  `
  CREATE TABLE objects (hash TEXT PRIMARY KEY, used_at INTEGER NOT NULL, packed BLOB NOT NULL);

  CREATE TABLE runs (
    id TEXT PRIMARY KEY,
    session_id TEXT NOT NULL,
    root TEXT NOT NULL,
    -- The workspace before the run's first change. Until that has been read, the earlier snapshot that it starts from.
    snapshot TEXT,
    state TEXT NOT NULL DEFAULT 'reading',
    started_at INTEGER NOT NULL,
    open_calls INTEGER NOT NULL DEFAULT 0,
    active_at INTEGER NOT NULL DEFAULT 0,
    undone_at INTEGER
  );
  CREATE INDEX runs_by_root ON runs (root);

  CREATE TABLE changes (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    path TEXT NOT NULL,
    undone INTEGER NOT NULL DEFAULT 0,
    json TEXT NOT NULL,
    PRIMARY KEY (run_id, path)
  ) WITHOUT ROWID;

  CREATE TABLE gaps (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    reason TEXT NOT NULL,
    subject TEXT NOT NULL,
    UNIQUE (run_id, reason, subject)
  );
  `,
  `
  -- Above zero for content that is a file in kept/.
  ALTER TABLE objects ADD COLUMN file_bytes INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX objects_in_files ON objects (file_bytes) WHERE file_bytes > 0;

  -- The commit that was checked out at the run's first change.
  ALTER TABLE runs ADD COLUMN head TEXT;
  ALTER TABLE runs ADD COLUMN is_partly_undone INTEGER NOT NULL DEFAULT 0;

  -- The stored snapshot that a run's scans of a folder start from.
  CREATE TABLE scans (
    run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE,
    root TEXT NOT NULL,
    snapshot TEXT,
    UNIQUE (run_id, root)
  );

  -- Content from before the run that none of its changes goes back to, because someone else has since used its path.
  CREATE TABLE displaced (run_id TEXT NOT NULL REFERENCES runs ON DELETE CASCADE, hash TEXT NOT NULL, UNIQUE (run_id, hash));
  `,
];

export interface RecordedRun {
  runId: string;
  sessionId: string;
  root: string;
  /** The whole workspace before the run's first change, which only 0.1.0 stored. */
  snapshot: string | null;
  head: string | null;
  state: "reading" | "kept" | "pruned";
  startedAt: number;
  /** Changing calls that have begun, and whose changes are not recorded yet. */
  openCalls: number;
  activeAt: number;
  undoneAt: number | null;
  isPartlyUndone: 0 | 1;
}

export interface RecordedChange extends PathChange<RestorableEntry> {
  undone?: boolean;
  /** It may be someone else's, in whole or in part. */
  isUncertain?: boolean | undefined;
  /** Only file tools wrote it, so what it holds came from the model and from no other file. */
  isByTool?: boolean | undefined;
  /** A command was still writing it, so `after` is not what that command left. */
  isOpen?: boolean | undefined;
}

export interface FolderSummary {
  /** These two are as in a scan's `Listing`. */
  names: string;
  digest: string | null;
  /** The hash of its entries. Empty until they are stored. */
  entries: string;
  count: number;
  bytes: number;
  ignored: string[];
}

export interface StoredTree {
  /** A hash of all that decides what is covered, except the .gitignore files and the index. */
  rules: string;
  /** The stamp of git's index. */
  index: string;
  folders: [path: string, summary: FolderSummary][];
}

export type StoredEntries = [name: string, entry: PathEntry][];

const RUN = `SELECT id AS runId, session_id AS sessionId, root, snapshot, head, state, started_at AS startedAt,
  open_calls AS openCalls, active_at AS activeAt, undone_at AS undoneAt, is_partly_undone AS isPartlyUndone FROM runs`;

type ChangeRow = { path: string; undone: number; json: string };
const changeOf = ({ path, undone, json }: ChangeRow): RecordedChange => ({
  ...JSON.parse(json),
  path,
  undone: !!undone,
});

export const snapshotsPath = (stateDir: string) => join(stateDir, "snapshots.db");

export function openSnapshots(stateDir: string) {
  const sql = new Sql(snapshotsPath(makePrivateFolder(stateDir)), MIGRATIONS, "PRAGMA auto_vacuum = INCREMENTAL");

  const runs = {
    begin: (runId: string, sessionId: string, root: string, head: string | null) =>
      void sql.run(
        "INSERT INTO runs (id, session_id, root, head, started_at, state) VALUES (?, ?, ?, ?, ?, 'kept')",
        runId,
        sessionId,
        root,
        head,
        Date.now(),
      ),

    find: (runId: string) => sql.get<RecordedRun>(`${RUN} WHERE id = ?`, runId),

    /** The oldest first. */
    since: (root: string, time: number) =>
      sql.all<RecordedRun>(`${RUN} WHERE root = ? AND started_at >= ? ORDER BY rowid`, root, time),

    /** The newest first, here and below. */
    all: () => sql.all<RecordedRun>(`${RUN} ORDER BY rowid DESC`),

    thatChanged: (column: "root" | "session_id", value: string, limit: number) =>
      sql.all<RecordedRun>(
        `${RUN} WHERE ${column} = ? AND (open_calls OR state = 'reading' OR EXISTS (SELECT 1 FROM changes WHERE run_id = id)
           OR EXISTS (SELECT 1 FROM gaps WHERE run_id = id))
         ORDER BY rowid DESC LIMIT ?`,
        value,
        limit,
      ),

    /** The others that may have changed something since that time. */
    beside: (runId: string, since: number) =>
      sql.all<RecordedRun>(`${RUN} WHERE id != ? AND (open_calls OR active_at >= ?)`, runId, since),

    setOpenCalls: (runId: string, count: number) =>
      void sql.run("UPDATE runs SET open_calls = ?, active_at = ? WHERE id = ?", count, Date.now(), runId),

    setUndone: (runId: string, state: "wholly" | "partly" | "not") =>
      void sql.run(
        "UPDATE runs SET undone_at = iif(?1 = 'not', NULL, ?2), is_partly_undone = ?1 = 'partly', active_at = ?2 WHERE id = ?3",
        state,
        Date.now(),
        runId,
      ),
  };

  const scans = {
    /** Returns the folder's latest snapshot, which is safe from pruning from here on. */
    begin: (runId: string, root: string) =>
      sql.value<string>(
        `INSERT INTO scans VALUES (?1, ?2, (SELECT snapshot FROM scans WHERE root = ?2 AND snapshot NOT NULL ORDER BY rowid DESC))
         RETURNING snapshot`,
        runId,
        root,
      ) ?? null,

    keep: (runId: string, root: string, snapshot: string) =>
      void sql.run("UPDATE scans SET snapshot = ? WHERE run_id = ? AND root = ?", snapshot, runId, root),

    of: (runId: string) => sql.column<string | null>("SELECT snapshot FROM scans WHERE run_id = ?", runId),
  };

  const displaced = {
    add: (runId: string, hash: string) => void sql.run("INSERT OR IGNORE INTO displaced VALUES (?, ?)", runId, hash),

    of: (runId: string) => sql.column<string>("SELECT hash FROM displaced WHERE run_id = ?", runId),
  };

  const changes = {
    /** A folder comes before what is in it. */
    of: (runId: string) =>
      sql.all<ChangeRow>("SELECT * FROM changes WHERE run_id = ? ORDER BY path", runId).map(changeOf),

    find(runId: string, path: string) {
      const row = sql.get<ChangeRow>("SELECT * FROM changes WHERE run_id = ? AND path = ?", runId, path);
      return row && changeOf(row);
    },

    set: (runId: string, { path, undone = false, ...rest }: RecordedChange) =>
      void sql.run("INSERT OR REPLACE INTO changes VALUES (?, ?, ?, ?)", runId, path, undone, JSON.stringify(rest)),

    remove: (runId: string, path: string) =>
      void sql.run("DELETE FROM changes WHERE run_id = ? AND path = ?", runId, path),
  };

  const gaps = {
    of: (runId: string) => sql.all<Gap>("SELECT reason, subject FROM gaps WHERE run_id = ? ORDER BY rowid", runId),

    add: (runId: string, reason: GapReason, subject: string) =>
      void sql.run("INSERT OR IGNORE INTO gaps VALUES (?, ?, ?)", runId, reason, subject),
  };

  const objects = new ObjectStore(sql, join(stateDir, "kept"));
  return { sql, objects, runs, scans, changes, displaced, gaps, [Symbol.dispose]: () => sql.close() };
}
export type SnapshotStore = ReturnType<typeof openSnapshots>;

/** The session value that marks a run whose changes were not all recorded. It says why, or is empty if undo was off. */
export const unrecordedKey = (runId: string) => `undo-off:${runId}`;
