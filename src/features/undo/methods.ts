import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { FileChange } from "../../protocol/changes.ts";
import { XagentError } from "../../protocol/errors.ts";
import { PageSize, RunRecord } from "../../protocol/records.ts";
import { defineMethod } from "../../runtime/method.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { diffOfRun, MAX_PATCH_CHARS } from "./change-set.ts";
import { recordingsDone } from "./recording.ts";
import { Limitations, Restoration, UndoParams } from "./schemas.ts";
import { openSnapshots, unrecordedKey } from "./store/store.ts";
import { undoOrRedo } from "./undo.ts";

export const methods = {
  "runs.changed": defineMethod({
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
      const owner = sessionId ?? (cwd && findWorkspace(realFolder(cwd)).root);
      if (!owner) throw new XagentError("invalid_params", "runs.changed: give a sessionId or a cwd.");
      await recordingsDone();

      using snapshots = openSnapshots(home.stateDir);
      const recorded = snapshots.runs.thatChanged(sessionId === undefined ? "root" : "session_id", owner, limit);
      const unrecorded = store.sql.all<{ runId: string }>(
        `SELECT runs.id AS runId FROM sessions JOIN runs ON runs.session_id = sessions.id
       JOIN session_values ON session_values.session_id = sessions.id AND key = ?1 || runs.id
       WHERE sessions.${sessionId === undefined ? "workspace_root" : "id"} = ?2 ORDER BY runs.rowid DESC LIMIT ?3`,
        unrecordedKey(""),
        owner,
        limit,
      );
      const runs = [...new Set([...recorded, ...unrecorded].map(({ runId }) => runId))].flatMap((runId) => {
        const { undoneAt, isPartlyUndone, state } = snapshots.runs.find(runId) ?? {};
        const at = undoneAt ? new Date(undoneAt).toISOString() : null;
        const undone = isPartlyUndone ? { undoneAt: null, partlyUndoneAt: at } : { undoneAt: at, partlyUndoneAt: null };
        const run = state === "pruned" ? undefined : store.runs.find(runId);
        if (!run || run.parentRunId) return [];
        const { sessionId, goal, startedAt, endedAt } = run;
        return { runId, sessionId, goal, startedAt, endedAt, ...undone };
      });
      // Of two runs side by side, the one that ended last has changed something last.
      const timeOf = ({ endedAt }: (typeof runs)[number]) => (endedAt ? Date.parse(endedAt) : Number.MAX_SAFE_INTEGER);
      return { runs: runs.sort((a, b) => timeOf(b) - timeOf(a)).slice(0, limit) };
    },
  }),

  "runs.diff": defineMethod({
    description:
      "Gives what a run and its subagents changed in the workspace, by any tool or command: what `runs.undo` puts back.",
    params: z.strictObject({
      runId: z.string(),
      patches: z.boolean().default(true).describe("False lists the files only, with no patch and no count of lines."),
    }),
    result: z.object({
      runId: z.string(),
      root: z.string(),
      files: z.array(FileChange).describe("A folder is listed, ending in a slash, if it is empty or its mode changed."),
      truncated: z.boolean().describe(`Patches stop after ${MAX_PATCH_CHARS} characters in all.`),
      undone: z.boolean(),
      ...Limitations.shape,
    }),
    handle: ({ runId, patches }, { services, connection }) => diffOfRun(services, runId, connection.signal, patches),
  }),

  "runs.undo": defineMethod({
    description:
      "Puts back what a run changed in the workspace, and tells the model. A file that has changed since is left alone. The session must be idle.",
    params: UndoParams.extend({
      uncertain: z
        .boolean()
        .default(false)
        .describe("Also the changes that may be someone else's. Naming such a file does the same for it."),
    }),
    result: Restoration,
    handle: (params, { services }) => undoOrRedo(services, "undo", params),
  }),

  "runs.redo": defineMethod({
    description: "Reverses `runs.undo`, with the same care: a file that has changed since the undo is left alone.",
    params: UndoParams,
    result: Restoration,
    handle: (params, { services }) => undoOrRedo(services, "redo", params),
  }),
};
