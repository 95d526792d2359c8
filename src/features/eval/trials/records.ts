/** Experiments in the store, which any process can read, and the methods that `eval` and `refine` share to reach them. */

import * as z from "zod";
import type { Ending } from "../../../agent/budget.ts";
import { newId } from "../../../lib/ids.ts";
import { withinTime } from "../../../lib/wait.ts";
import { XagentError } from "../../../protocol/errors.ts";
import { STATUS_OF } from "../../../protocol/records.ts";
import { defineMethod } from "../../../runtime/method.ts";
import type { Services } from "../../../runtime/services.ts";
import { ExperimentId, ExperimentRecord, type Forecast } from "./schemas.ts";

type ExperimentKind = "eval" | "refine";

/** An experiment as it is asked for. Two with the same `spec` are the same experiment. */
export interface ExperimentDefinition {
  kind: ExperimentKind;
  title: string;
  spec: object;
  total: number;
}

export interface StepOutcome<Result> {
  result: Result;
  /** A few words, for a progress display. */
  note: string;
  /** It gave no usable result, so a resumed experiment does it again. */
  redo?: boolean;
}

const RECORD = `
  SELECT id, title, owner, terminal_code AS terminalCode, terminal_reason AS terminalReason, total,
    (SELECT count(*) FROM experiment_steps WHERE experiment_id = experiments.id) AS done,
    spent_usd AS spentUsd, workspaces, started_at AS startedAt
  FROM experiments`;

const OWNER_GONE: Ending = { code: "owner_gone", reason: "The process that ran it is gone." };

/** A process that dies sends no notification, so waiting also polls. */
const POLL_MS = 1_000;

const keyOf = ({ spec }: ExperimentDefinition) => Bun.SHA256.hash(JSON.stringify(spec), "hex");

export function experimentRecords({ store, owner, notifiers }: Services) {
  const { sql } = store;

  const select = (where: string, ...values: string[]) =>
    sql
      .all<Omit<ExperimentRecord, "status"> & { owner: string }>(`${RECORD} ${where}`, ...values)
      .map(({ owner: ownerId, ...row }): ExperimentRecord => {
        if (row.terminalCode) return { ...row, status: STATUS_OF[row.terminalCode] };
        if (owner.isSelf(ownerId) || owner.isAlive(ownerId)) return { ...row, status: "running" };
        return { ...row, status: "interrupted", terminalCode: OWNER_GONE.code, terminalReason: OWNER_GONE.reason };
      });

  function get(kind: ExperimentKind, id: string): ExperimentRecord {
    const [record] = select("WHERE kind = ? AND id = ?", kind, id);
    if (!record) throw new XagentError("not_found", `There is no ${kind} ${id}. \`xagent ${kind} list\` lists them.`);
    return record;
  }

  function forecast(definition: ExperimentDefinition, fresh: boolean): Forecast {
    const [last] = fresh ? [] : select("WHERE key = ? ORDER BY rowid DESC LIMIT 1", keyOf(definition));
    if (last?.status === "running") {
      const advice = "Wait for it, or pass --fresh to start another.";
      throw new XagentError("session_busy", `The same is running now, as ${last.id}. ${advice}`);
    }
    const done = last && sql.all("SELECT 1 FROM experiment_steps WHERE experiment_id = ? AND NOT redo", last.id).length;
    if (!last || (last.status === "completed" && done === last.total)) return { runs: definition.total, resumes: null };
    return { runs: definition.total - (done ?? 0), resumes: { ...last, done: done ?? 0 } };
  }

  return {
    get,
    forecast,
    list: (kind: ExperimentKind) => select("WHERE kind = ? ORDER BY rowid DESC LIMIT 1000", kind),

    /** Makes this process the owner of a new experiment, or of the one to resume. */
    claim: (definition: ExperimentDefinition, fresh: boolean) =>
      store.transaction(() => {
        const { kind, title, spec, total } = definition;
        const id = forecast(definition, fresh).resumes?.id ?? newId(kind);
        sql.run(
          `INSERT INTO experiments (id, kind, key, title, terms, total, owner, started_at) VALUES (?, ?, ?, ?, ?, ?, ?, ?)
           ON CONFLICT DO UPDATE SET owner = excluded.owner, cancel_asked = 0, terminal_code = NULL, terminal_reason = NULL`,
          ...[id, kind, keyOf(definition), title, JSON.stringify(spec), total, owner.claim(), new Date().toISOString()],
        );
        sql.run("DELETE FROM experiment_steps WHERE experiment_id = ? AND redo", id);
        return get(kind, id);
      }),

    spec: <Spec>(id: string): Spec =>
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

    addStep(id: string, name: string, { result, note, redo = false }: StepOutcome<unknown>) {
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
    async wait(
      kind: ExperimentKind,
      id: string,
      signal: AbortSignal,
      hasNews = () => false,
    ): Promise<ExperimentRecord> {
      const hasEnded = () => !!sql.get("SELECT 1 FROM experiments WHERE id = ? AND terminal_code IS NOT NULL", id);
      while (get(kind, id).status === "running" && !hasNews()) {
        signal.throwIfAborted();
        await withinTime(POLL_MS, signal, (either) =>
          notifiers.events.until(() => hasEnded() || hasNews() || undefined, either),
        );
      }
      return get(kind, id);
    },
  };
}

export const listMethod = (kind: ExperimentKind) =>
  defineMethod({
    description: "Lists the latest 1,000, the newest first.",
    params: z.strictObject({}),
    result: z.object({ records: z.array(ExperimentRecord) }),
    handle: (_, { services }) => ({ records: experimentRecords(services).list(kind) }),
  });

export const progressMethod = (kind: ExperimentKind) =>
  defineMethod({
    description: "Gives the steps done after a cursor, as soon as there is one or it has ended.",
    params: ExperimentId.extend({ after: z.int().default(0) }),
    result: z.object({
      record: ExperimentRecord,
      steps: z.array(z.object({ cursor: z.int(), name: z.string(), note: z.string() })),
    }),
    async handle({ id, after }, { services, connection }) {
      const records = experimentRecords(services);
      await records.wait(kind, id, connection.signal, () => records.notesAfter(id, after).length > 0);
      return services.store.transaction(() => ({
        record: records.get(kind, id),
        steps: records.notesAfter(id, after),
      }));
    },
  });

export const cancelMethod = (kind: ExperimentKind) =>
  defineMethod({
    description: "Stops it, whichever process runs it. Starting the same again resumes it.",
    params: ExperimentId,
    result: ExperimentRecord,
    handle({ id }, { services, connection }) {
      const records = experimentRecords(services);
      if (records.get(kind, id).status === "running") records.askCancel(id);
      return records.wait(kind, id, connection.signal);
    },
  });
