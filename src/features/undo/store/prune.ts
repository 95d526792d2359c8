/** Drops the oldest runs' records, by age and by size, and then every object that no run still needs. */
import { pacer } from "../../../lib/wait.ts";
import type { Services } from "../../../runtime/services.ts";
import { MEGABYTE, type UndoSettings } from "./settings.ts";
import { openSnapshots, type RecordedRun, type SnapshotStore, type StoredEntries, type StoredTree } from "./store.ts";

const DAY_MS = 86_400_000;
/** Pruning goes well below the limit, or else every run would start it again. */
const KEPT_SHARE = 0.75;
/** The rest of the limit is for the database's log. */
const FULL_SHARE = 0.9;
const BATCH = 500;
const PRUNED_AT = "snapshotsPrunedAt";

type Pace = () => Promise<void>;

export const capacityOf = ({ keepMegabytes }: UndoSettings) => keepMegabytes * MEGABYTE * FULL_SHARE;

/** A run that prunes to make room for itself. */
interface RoomRequest {
  runId: string;
  wantedBytes: number;
  /** The objects that it holds only in memory. */
  inUse: Iterable<string>;
}

export async function pruneIfDue(services: Services, settings: UndoSettings, signal: AbortSignal) {
  const { store, home } = services;
  const age = Math.abs(Date.now() - Number(store.settings.get(PRUNED_AT)));
  using snapshots = openSnapshots(home.stateDir);
  if (age < Math.min(DAY_MS, settings.keepDays * DAY_MS) && snapshots.objects.bytes <= capacityOf(settings)) return;
  await prune(services, snapshots, settings, { signal });
}

/** It yields often, and can be aborted at any point. */
export async function prune(
  { store }: Services,
  snapshots: SnapshotStore,
  settings: UndoSettings,
  { signal, request }: { signal?: AbortSignal; request?: RoomRequest } = {},
) {
  const { sql } = snapshots;
  const now = Date.now();
  const keptBytes = Math.min(
    settings.keepMegabytes * MEGABYTE * KEPT_SHARE,
    capacityOf(settings) - (request?.wantedBytes ?? 0),
  );
  const pace = pacer(signal);
  const latestScan = () => sql.value<number>("SELECT max(rowid) FROM scans") ?? 0;
  const [runs, scan] = [snapshots.runs.all(), latestScan()];
  const live = runs.filter(({ runId }) => runId === request?.runId || store.runs.isLive(runId));
  const removed = new Set(runs.filter(({ runId }) => !store.runs.exists(runId)));

  const needed = new Set(request?.inUse);
  let bytes = [...needed].reduce((sum, hash) => sum + (sizeOf(snapshots, hash) ?? 0), 0);
  const dropped: RecordedRun[] = [];
  for (const run of new Set([...live, ...runs.filter((run) => run.state !== "pruned" && !removed.has(run))])) {
    const isCandidate = live.includes(run) || (run.startedAt > now - settings.keepDays * DAY_MS && bytes <= keptBytes);
    const more = isCandidate ? await objectsOf(run, snapshots, needed, pace) : new Map<string, number>();
    for (const size of more.values()) bytes += size;
    if (!live.includes(run) && (!isCandidate || bytes > keptBytes)) dropped.push(run);
    else for (const hash of more.keys()) needed.add(hash);
  }

  const isDropped = sql.transaction(() => {
    for (const { runId } of removed) sql.run("DELETE FROM runs WHERE id = ?", runId);
    // A scan that has begun meanwhile may be starting from a snapshot that was to go.
    if (latestScan() > scan) return false;
    for (const { runId } of dropped) {
      sql.run("UPDATE runs SET state = 'pruned', snapshot = NULL, open_calls = 0 WHERE id = ?", runId);
      for (const table of ["changes", "gaps", "scans", "displaced"])
        sql.run(`DELETE FROM ${table} WHERE run_id = ?`, runId);
    }
    return true;
  });
  if (!isDropped) return;
  const inMemorySince = ({ runId, startedAt, openCalls, activeAt }: RecordedRun) =>
    runId === request?.runId ? now : snapshots.scans.of(runId).length > 0 ? startedAt : openCalls ? activeAt : now;
  await sweep(snapshots, needed, Math.min(now, ...live.map(inMemorySince)), pace);
  store.settings.set(PRUNED_AT, String(now));
}

const sizeOf = ({ sql }: SnapshotStore, hash: string) =>
  sql.value<number>("SELECT length(packed) + file_bytes FROM objects WHERE hash = ?", hash);

/** The stored size of each object that the run needs, beyond those already known to be needed. */
async function objectsOf({ runId, snapshot }: RecordedRun, snapshots: SnapshotStore, needed: Set<string>, pace: Pace) {
  const { sql, objects, changes, scans } = snapshots;
  const rowBytes = sql.value<number>("SELECT total(length(path) + length(json)) FROM changes WHERE run_id = ?", runId);
  const sizes = new Map([[runId, rowBytes ?? 0]]);
  function add(hash: string): boolean {
    if (needed.has(hash) || sizes.has(hash)) return false;
    const size = sizeOf(snapshots, hash);
    sizes.set(hash, size ?? 0);
    return size !== undefined;
  }
  for (const tree of [snapshot, ...scans.of(runId)]) {
    for (const [, { entries }] of tree && add(tree) ? objects.getJson<StoredTree>(tree).folders : []) {
      if (!add(entries)) continue;
      for (const [, entry] of objects.getJson<StoredEntries>(entries)) if (entry.kind === "file") add(entry.hash);
      await pace();
    }
  }
  for (const { before, after } of changes.of(runId)) {
    for (const entry of [before, after]) if (entry?.kind === "file") add(entry.hash);
  }
  await pace();
  return sizes;
}

async function sweep({ sql, objects }: SnapshotStore, needed: Set<string>, unusedSince: number, pace: Pace) {
  for (let after: string | undefined = ""; after !== undefined; await pace()) {
    const page: string[] = sql.column("SELECT hash FROM objects WHERE hash > ? ORDER BY hash LIMIT ?", after, BATCH);
    sql.transaction(() => {
      for (const hash of page.filter((hash) => !needed.has(hash))) {
        if (sql.get("SELECT 1 FROM objects WHERE hash = ? AND used_at < ?", hash, unusedSince)) objects.remove(hash);
      }
    });
    after = page.at(-1);
  }
  objects.removeStrayFiles();
  while (sql.value("PRAGMA freelist_count")) {
    sql.all(`PRAGMA incremental_vacuum(${BATCH})`);
    await pace();
  }
}
