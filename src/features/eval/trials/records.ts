/** Experiments in the store, for whichever process asks. */

import type { Ending } from "../../../agent/budget.ts";
import { newId } from "../../../lib/ids.ts";
import { withinTime } from "../../../lib/wait.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { STATUS_OF } from "../../../protocol/records.ts";
import type { Services } from "../../../runtime/services.ts";
import type { ExperimentRecord, Forecast } from "./schemas.ts";

export type Kind = "eval" | "refine";

/** An experiment as it is asked for. The same terms are the same experiment. */
export interface Design {
  kind: Kind;
  title: string;
  terms: object;
  total: number;
}

export interface Step<Result> {
  result: Result;
  /** A few words, for a progress display. */
  note: string;
  /** It came to nothing, so a resumed experiment does it again. */
  redo?: boolean;
}

const RECORD = `
  SELECT id, title, owner, terminal_code AS terminalCode, terminal_reason AS terminalReason, total,
    (SELECT count(*) FROM experiment_steps WHERE experiment_id = experiments.id) AS done,
    spent_usd AS spentUsd, workspaces, started_at AS startedAt
  FROM experiments`;

const OWNER_GONE: Ending = { code: "owner_gone", reason: "The process that ran it is gone." };

/** A process that dies rings no bell. */
const LOOK_AGAIN_MS = 1_000;

const keyOf = ({ terms }: Design) => Bun.SHA256.hash(JSON.stringify(terms), "hex");

export function experimentRecords({ store, owner, notifiers }: Services) {
  const { sql } = store;

  const select = (where: string, ...values: string[]) =>
    sql
      .all<Omit<ExperimentRecord, "status"> & { owner: string }>(`${RECORD} ${where}`, ...values)
      .map(({ owner: driver, ...row }): ExperimentRecord => {
        if (row.terminalCode) return { ...row, status: STATUS_OF[row.terminalCode] };
        if (owner.isSelf(driver) || owner.isAlive(driver)) return { ...row, status: "running" };
        return { ...row, status: "interrupted", terminalCode: OWNER_GONE.code, terminalReason: OWNER_GONE.reason };
      });

  function get(kind: Kind, id: string): ExperimentRecord {
    const [record] = select("WHERE kind = ? AND id = ?", kind, id);
    if (!record) throw new XagentError("not_found", `There is no ${kind} ${id}. \`xagent ${kind} list\` lists them.`);
    return record;
  }

  function forecast(design: Design, fresh: boolean): Forecast {
    const [last] = fresh ? [] : select("WHERE key = ? ORDER BY rowid DESC LIMIT 1", keyOf(design));
    if (last?.status === "running") {
      const advice = "Wait for it, or pass --fresh to start another.";
      throw new XagentError("session_busy", `The same is running now, as ${last.id}. ${advice}`);
    }
    const kept = last && sql.all("SELECT 1 FROM experiment_steps WHERE experiment_id = ? AND NOT redo", last.id).length;
    if (!last || (last.status === "completed" && kept === last.total)) return { runs: design.total, resumes: null };
    return { runs: design.total - (kept ?? 0), resumes: { ...last, done: kept ?? 0 } };
  }

  return {
    get,
    forecast,
    list: (kind: Kind) => select("WHERE kind = ? ORDER BY rowid DESC LIMIT 1000", kind),

    /** Makes this process the driver of a new experiment, or of the one to resume. */
    claim: (design: Design, fresh: boolean) =>
      store.transaction(() => {
        const { kind, title, terms, total } = design;
        const id = forecast(design, fresh).resumes?.id ?? newId(kind);
        sql.run(
          `INSERT INTO experiments (id, kind, key, title, terms, total, owner, started_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET owner = excluded.owner, cancel_asked = 0, terminal_code = NULL, terminal_reason = NULL`,
          ...[id, kind, keyOf(design), title, JSON.stringify(terms), total, owner.claim(), new Date().toISOString()],
        );
        sql.run("DELETE FROM experiment_steps WHERE experiment_id = ? AND redo", id);
        return get(kind, id);
      }),

    terms: <Terms>(id: string): Terms =>
      JSON.parse(sql.get<{ terms: string }>("SELECT terms FROM experiments WHERE id = ?", id)?.terms ?? "null"),

    /** By name, in the order that they were done. */
    results: <Result>(id: string) =>
      new Map<string, Result>(
        sql
          .all<{ name: string; result: string }>(
            "SELECT name, result FROM experiment_steps WHERE experiment_id = ? ORDER BY id",
            id,
          )
          .map(({ name, result }) => [name, JSON.parse(result)]),
      ),

    notesAfter: (id: string, cursor: number) =>
      sql.all<{ cursor: number; name: string; note: string }>(
        "SELECT id AS cursor, name, note FROM experiment_steps WHERE id > ? AND +experiment_id = ? ORDER BY id",
        cursor,
        id,
      ),

    addStep(id: string, name: string, { result, note, redo = false }: Step<unknown>) {
      sql.run(
        "INSERT INTO experiment_steps (experiment_id, name, note, redo, result) VALUES (?, ?, ?, ?, ?)",
        ...[id, name, note, redo, JSON.stringify(result)],
      );
      notifiers.events.notify();
    },

    setSpent: (id: string, usd: number) => void sql.run("UPDATE experiments SET spent_usd = ? WHERE id = ?", usd, id),

    setWorkspaces: (id: string, at: string) =>
      void sql.run("UPDATE experiments SET workspaces = ? WHERE id = ?", at, id),

    isCancelAsked: (id: string) => !!sql.get("SELECT 1 FROM experiments WHERE id = ? AND cancel_asked", id),

    askCancel(id: string) {
      sql.run("UPDATE experiments SET cancel_asked = 1 WHERE id = ?", id);
      notifiers.control.notify();
    },

    end: (id: string, { code, reason }: Ending) =>
      void sql.run("UPDATE experiments SET terminal_code = ?, terminal_reason = ? WHERE id = ?", code, reason, id),

    /** Gives the record once it has ended, or `hasNews` holds. */
    async wait(kind: Kind, id: string, signal: AbortSignal, hasNews = () => false): Promise<ExperimentRecord> {
      const hasEnded = () => !!sql.get("SELECT 1 FROM experiments WHERE id = ? AND terminal_code IS NOT NULL", id);
      while (get(kind, id).status === "running" && !hasNews()) {
        signal.throwIfAborted();
        await withinTime(LOOK_AGAIN_MS, signal, (either) =>
          notifiers.events.until(() => hasEnded() || hasNews() || undefined, either),
        );
      }
      return get(kind, id);
    },
  };
}
