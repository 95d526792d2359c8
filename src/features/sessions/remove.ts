import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { assertIdle } from "../../core/run/begin.ts";
import { settleAbandoned } from "../../core/run/liveness.ts";
import { eraseDeleted, eraseFromSalvaged } from "../../core/store/erase.ts";
import { asStorageError } from "../../core/store/store.ts";
import { messageOf, XagentError } from "../../protocol/errors.ts";

export const method = defineMethod({
  description:
    "Deletes an idle session with its runs, events, approvals and undo records, leaving none of its text on disk, and stops its jobs in this process.",
  params: z.strictObject({ sessionId: z.string() }),
  result: z.object({ sessionId: z.string() }),
  async handle({ sessionId }, { services, connection }) {
    const { store, features, home } = services;
    await settleAbandoned(services);
    await connection.caughtUp(sessionId);
    const heldText = store.transaction(() => {
      assertIdle(store, sessionId);
      const hasRuns = store.runs.idsWhere([["session_id = ?", sessionId]]).length > 0;
      const isUsed =
        hasRuns ||
        !!store.sessions.get(sessionId).title ||
        store.entries.links(sessionId).some(({ kind }) => kind !== "settings");
      store.sessions.remove(sessionId);
      return isUsed;
    });
    await Promise.all(features.map((feature) => feature.release?.(sessionId)));
    if (!heldText) return { sessionId };
    try {
      eraseDeleted(store.sql);
      eraseFromSalvaged(home.stateDir, sessionId);
      for (const feature of features) await feature.afterRemoval?.(services);
    } catch (error) {
      const why = messageOf(asStorageError(error, home.stateDir) ?? error);
      throw new XagentError(
        "storage",
        `The session was removed, but its text may stay on disk until another is. ${why}`,
      );
    }
    return { sessionId };
  },
});
