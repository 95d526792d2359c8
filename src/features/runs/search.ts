import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { settleAbandoned } from "../../core/run/liveness.ts";
import type { Condition } from "../../core/store/runs.ts";
import { RefusalCode, RunRecord, Status, TerminalCode } from "../../protocol/records.ts";
import { listConditions, listParams } from "./list.ts";

const hasEvent = (condition: string) =>
  `EXISTS (SELECT 1 FROM events WHERE events.run_id = runs.id AND json_valid(json) AND ${condition})`;

/** The words of an event, without its keys and ids. */
const WORDS = ["text", "request", "args", "reason", "terminalReason"]
  .map((field) => `coalesce(json ->> '${field}', '')`)
  .join(" || char(10) || ");

const WITH_WORDS =
  "'run.started', 'message.completed', 'tool.started', 'tool.completed', 'tool.refused', 'run.settled'";

/**
 * The full-text index cannot serve: it has whole words of settled runs, and this finds any text in live ones too. So
 * events are read, a few runs at a time, and the rest of the process goes on in between.
 */
const RUNS_AT_ONCE = 8;

export const method = defineMethod({
  description: "Finds the runs that meet every condition given, the newest first.",
  params: z.strictObject({
    status: Status.optional(),
    terminalCode: TerminalCode.optional(),
    refusalCode: RefusalCode.optional(),
    tool: z.string().optional().describe("A tool that the run called."),
    text: z
      .string()
      .min(1)
      .max(1_000)
      .optional()
      .describe(
        "Literal text in a request, message, call or result. ASCII case is ignored. For words in many runs, `history.search` is far quicker.",
      ),
    ...listParams,
  }),
  result: z.object({ runs: z.array(RunRecord) }),
  async handle({ status, terminalCode, refusalCode, tool, text, ...page }, { services, connection }) {
    await settleAbandoned(services);
    const { store } = services;
    if (page.sessionId !== undefined) store.sessions.get(page.sessionId);
    const ids = store.runs.idsWhere([
      ...listConditions(page),
      ["status = ?", status],
      ["terminal_code = ?", terminalCode],
    ]);
    const inEvents: Condition[] = [
      [hasEvent("type = 'tool.refused' AND json ->> 'code' = ?"), refusalCode],
      [hasEvent("type = 'tool.started' AND json ->> 'tool' = ?"), tool],
      [hasEvent(`type IN (${WITH_WORDS}) AND instr(lower(${WORDS}), lower(?))`), text],
    ];
    const runs: RunRecord[] = [];
    for (let at = 0; at < ids.length && runs.length < page.limit; at += RUNS_AT_ONCE) {
      const some = JSON.stringify(ids.slice(at, at + RUNS_AT_ONCE));
      runs.push(
        ...store.runs.where([["id IN (SELECT value FROM json_each(?))", some], ...inEvents], page.limit - runs.length),
      );
      await new Promise(setImmediate);
      connection.signal.throwIfAborted();
    }
    return { runs };
  },
});
