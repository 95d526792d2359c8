import type { Part } from "../protocol/conversation.ts";
import type { Sender } from "../protocol/records.ts";
import type { Sql } from "./database.ts";

const READY = "NOT delivered AND NOT is_held";

/**
 * Messages sent to a live run. Each is marked delivered in the transaction that adds it to the transcript. In a run
 * that screens prompts, each is held until it has passed.
 */
export function steeringTable(sql: Sql) {
  const messages = (runId: string, state: string) =>
    sql.all<{ text: string; sender: Sender | null; attached: string }>(
      `SELECT text, sender, attached FROM steering WHERE run_id = ? AND ${state} ORDER BY id`,
      runId,
    );
  const texts = (state: string) => (runId: string) => messages(runId, state).map(({ text }) => text);

  return {
    add: (runId: string, text: string, sender?: Sender, attached: Part[] = []) =>
      void sql.run(
        `INSERT INTO steering (run_id, is_held, text, sender, attached)
         SELECT id, screens_prompts, ?, ?, ? FROM runs WHERE id = ?`,
        text,
        sender ?? null,
        JSON.stringify(attached),
        runId,
      ),
    holdAll: (runId: string) => void sql.run("UPDATE runs SET screens_prompts = 1 WHERE id = ?", runId),
    waiting: texts("NOT delivered"),
    held: texts("is_held"),
    ready: texts(READY),
    delivered: texts("delivered"),
    pass: (runId: string, text: string) =>
      void sql.run("UPDATE steering SET is_held = 0 WHERE run_id = ? AND text = ?", runId, text),
    drop: (runId: string, text: string) =>
      void sql.run("DELETE FROM steering WHERE run_id = ? AND is_held AND text = ?", runId, text),
    /** Returns the messages that are ready, and marks them delivered. */
    take(runId: string) {
      const taken = messages(runId, READY);
      sql.run(`UPDATE steering SET delivered = 1, attached = '[]' WHERE run_id = ? AND ${READY}`, runId);
      return taken.map((message) => ({ ...message, attached: JSON.parse(message.attached) as Part[] }));
    },
  };
}
