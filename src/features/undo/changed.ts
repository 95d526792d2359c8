import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { settleAbandoned } from "../../core/run/liveness.ts";
import { unrecordedKey } from "../../core/snapshots/coverage.ts";
import { openSnapshots } from "../../core/snapshots/store.ts";
import { realFolder } from "../../core/workspace/paths.ts";
import { findWorkspace } from "../../core/workspace/root.ts";
import { XagentError } from "../../protocol/errors.ts";
import { PageSize, RunRecord } from "../../protocol/records.ts";
import { recordingsDone } from "./recording.ts";

export const method = defineMethod({
  description:
    "Lists the runs that changed something, or may have with nothing recorded, the newest first. Pruned ones are left out.",
  params: z.strictObject({
    sessionId: z.string().optional().describe("That session's."),
    cwd: z.string().min(1).optional().describe("Without a session: those in this folder's workspace."),
    limit: PageSize,
  }),
  result: z.object({
    runs: z.array(
      RunRecord.pick({ runId: true, sessionId: true, goal: true, startedAt: true, endedAt: true }).extend({
        undoneAt: z.string().nullable(),
        partlyUndoneAt: z.string().nullable().describe("Set in place of `undoneAt` while an undo has more to do."),
      }),
    ),
  }),
  async handle({ sessionId, cwd, limit }, { services }) {
    const { store, home } = services;
    if (sessionId !== undefined) store.sessions.get(sessionId);
    const place = sessionId ?? (cwd && findWorkspace(realFolder(cwd)).root);
    if (!place) throw new XagentError("invalid_params", "runs.changed: give a sessionId or a cwd.");
    await settleAbandoned(services);
    await recordingsDone();

    using snapshots = openSnapshots(home.stateDir);
    const recorded = snapshots.runs.thatChanged(sessionId === undefined ? "root" : "session_id", place, limit);
    const unrecorded = store.sql.all<{ runId: string }>(
      `SELECT runs.id AS runId FROM sessions JOIN runs ON runs.session_id = sessions.id
       JOIN session_values ON session_values.session_id = sessions.id AND key = ?1 || runs.id
       WHERE sessions.${sessionId === undefined ? "workspace_root" : "id"} = ?2 ORDER BY runs.rowid DESC LIMIT ?3`,
      unrecordedKey(""),
      place,
      limit,
    );
    const runs = [...new Set([...recorded, ...unrecorded].map(({ runId }) => runId))].flatMap((runId) => {
      const { undoneAt, isPartlyUndone, state } = snapshots.runs.find(runId) ?? {};
      const at = undoneAt ? new Date(undoneAt).toISOString() : null;
      const undone = isPartlyUndone ? { undoneAt: null, partlyUndoneAt: at } : { undoneAt: at, partlyUndoneAt: null };
      const found = state === "pruned" ? [] : store.runs.where([["id = ?", runId]], 1);
      return found.map(({ sessionId, goal, startedAt, endedAt }) => ({
        runId,
        sessionId,
        goal,
        startedAt,
        endedAt,
        ...undone,
      }));
    });
    // Of two runs side by side, the one that ended last has changed something last.
    const timeOf = ({ endedAt }: (typeof runs)[number]) => (endedAt ? Date.parse(endedAt) : Number.MAX_SAFE_INTEGER);
    return { runs: runs.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, limit) };
  },
});
