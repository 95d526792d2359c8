import { SQLiteError } from "bun:sqlite";
import { rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../lib/home.ts";
import { XagentError } from "../protocol/errors.ts";
import { isBusy, Sql } from "./database.ts";
import { approvalTable, decisionTable } from "./decisions.ts";
import { entryTable } from "./entries.ts";
import { eventTable } from "./events.ts";
import { runTable } from "./runs.ts";
import { sessionTable } from "./sessions.ts";
import { steeringTable } from "./steering.ts";

export const storePath = (stateDir: string) => join(stateDir, "xagent.db");

/**
 * Sessions, runs, events and decisions, shared by every xagent process. A feature queries the tables that only it uses
 * through `sql`.
 */
export function openStore(stateDir: string, maskOwn: (text: string) => string) {
  const sql = new Sql(storePath(makePrivateFolder(stateDir)));
  return {
    sql,
    sessions: sessionTable(sql),
    entries: entryTable(sql, maskOwn),
    runs: runTable(sql),
    events: eventTable(sql),
    steering: steeringTable(sql),
    decisions: decisionTable(sql),
    approvals: approvalTable(sql),
    settings: settingTable(sql),
    transaction: <T>(work: () => T) => sql.transaction(work),
    close: () => sql.close(),
  };
}
export type Store = ReturnType<typeof openStore>;

/** The error as a message for the person, if it came from the store. */
export function asStorageError(error: unknown, stateDir: string): XagentError | undefined {
  if (error instanceof XagentError) return error.code === "storage" ? error : undefined;
  if (!(error instanceof SQLiteError)) return undefined;
  const path = "path" in error ? error.path : storePath(stateDir);
  return new XagentError(
    "storage",
    `The store ${path} failed: ${error.message}. ${nextStep(error, path === storePath(stateDir))}`,
  );
}

function nextStep(error: SQLiteError, isMain: boolean): string {
  if (isBusy(error))
    return "Another process holds its lock. Look for an xagent that is suspended, and resume or end it.";
  if (/CORRUPT|NOTADB/.test(error.code ?? "")) {
    const way = isMain ? "`xagent doctor --salvage` copies what can be read into" : "Move it aside to start";
    return `It is damaged, and was left as it is. ${way} a new one.`;
  }
  return "Check that its disk has free space and that the folder is writable.";
}

/** Defaults that xagent itself changes. config.json is the person's, and wins over these. */
function settingTable(sql: Sql) {
  return {
    get: (key: string) => sql.value<string>("SELECT value FROM settings WHERE key = ?", key),
    set: (key: string, value: string) => void sql.run("INSERT OR REPLACE INTO settings VALUES (?, ?)", key, value),
    remove: (key: string) => void sql.run("DELETE FROM settings WHERE key = ?", key),
  };
}

/** A little disk space is set aside, so that a run that fills the disk can still record how it ended. */
const RESERVE_BYTES = 256 * 1024;

const reservePath = (stateDir: string) => join(stateDir, "reserve");

export function reserveDiskSpace(stateDir: string) {
  const path = reservePath(stateDir);
  if (statSync(path, { throwIfNoEntry: false })?.size === RESERVE_BYTES) return;
  try {
    // Random, or a compressing file system would set nothing aside.
    writeFileSync(path, crypto.getRandomValues(Buffer.alloc(RESERVE_BYTES)));
  } catch {
    releaseDiskSpace(stateDir);
  }
}

export function releaseDiskSpace(stateDir: string) {
  rmSync(reservePath(stateDir), { force: true });
}
