/** The methods that make a session, change its settings and remove it. */

import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { realFolder } from "../../lib/paths.ts";
import { ShortName } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { EVENTS } from "../../protocol/events.ts";
import { PageSize, SessionRecord, SessionSettings, StartedRun } from "../../protocol/records.ts";
import { RunConfig } from "../../protocol/run-config.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { PRODUCT_NAME } from "../../runtime/run-config.ts";
import { assertIdle, chooseSettings, currentSettings, settingsOf } from "../../runtime/session.ts";
import { startRun } from "../../runtime/start.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { eraseDeleted, eraseFromSalvaged } from "../../store/sessions.ts";
import { asStorageError } from "../../store/store.ts";
import { forgetRemovedRuns } from "../undo/index.ts";
import { untilKey } from "../until/index.ts";

export const methods = {
  "sessions.create": defineMethod({
    description: "Makes an empty session, for a client that configures or watches one before its first request.",
    params: z.strictObject({ cwd: z.string().min(1) }),
    result: SessionRecord,
    handle({ cwd }, { services }) {
      const sessionId = newId("ses");
      const workingDirectory = realFolder(cwd);
      services.store.sessions.create(sessionId, findWorkspace(workingDirectory).root, workingDirectory);
      return services.store.sessions.get(sessionId);
    },
  }),

  "sessions.list": defineMethod({
    description: "Lists sessions, the most recently used first.",
    params: z.strictObject({
      cwd: z.string().min(1).optional().describe("Only those of this folder's workspace."),
      limit: PageSize,
      offset: z.int().min(0).default(0),
    }),
    result: z.object({ sessions: z.array(SessionRecord) }),
    async handle({ cwd, limit, offset }, { services }) {
      const root = cwd === undefined ? undefined : findWorkspace(realFolder(cwd)).root;
      return { sessions: services.store.sessions.list(root, limit, offset) };
    },
  }),

  "sessions.configure": defineMethod({
    description:
      "Stores a person's choices for a session. They hold from its next run on, whichever client starts it. Plan mode ends when a plan is implemented. `full` applies only to attended runs, and not to a phone's. Fast mode may cost more, and promises no speed. An unattended run has it only if it is given `fastMode` itself, and a subagent never has it.",
    params: z.strictObject({ sessionId: z.string(), ...SessionSettings.shape }),
    result: z.object({ sessionId: z.string(), ...SessionSettings.shape, notices: z.array(EVENTS.notice) }),
    handle: async ({ sessionId, ...choice }, { services }) => ({
      sessionId,
      fastMode: false,
      ...(await chooseSettings(services, sessionId, choice)),
    }),
  }),

  "sessions.settings": defineMethod({
    description:
      "Gives the settings that a session's next attended run would start from: a person's choices, the environment's, its last run's, or those of config.json.",
    params: z.strictObject({ sessionId: z.string() }),
    result: RunConfig.pick({ effort: true, permission: true, plan: true, fastMode: true, productName: true }).extend({
      model: z.string().nullable().describe("Null when no model is set up."),
      account: z.string().nullable().describe("Null unless the session has chosen one."),
      variant: z.string().nullable().describe("As it was named. A run resolves it to a version."),
      addDirs: z.array(z.string()),
      until: z.string().nullable().describe("The check. Null when there is none."),
    }),
    handle({ sessionId }, { services }) {
      services.store.sessions.get(sessionId);
      return {
        ...currentSettings(services, sessionId),
        until: (settingsOf(services.store, sessionId).until ?? untilKey.read(services.userConfig())) || null,
        productName: services.userConfig().productName ?? PRODUCT_NAME,
      };
    },
  }),

  "sessions.compact": defineMethod({
    description:
      "Replaces an idle session's older history with a summary, and returns when that is done. It is a run of its own, with no request.",
    params: z.strictObject({
      sessionId: z.string(),
      focus: z.string().max(2_000).optional().describe("What the summary should attend to."),
    }),
    result: z.object({
      ...StartedRun.shape,
      compaction: EVENTS.compaction.nullable().describe("Null when there was nothing to summarise."),
    }),
    async handle({ sessionId, focus }, { services, connection }) {
      const { store } = services;
      const options = { sessionId, compact: { focus }, limits: { costUsd: 0 } };
      const { runId } = await startRun(services, options, connection.host);
      connection.followRun({ runId, sessionId });

      const { status, terminalCode, terminalReason } = await waitForRun(services, runId, connection.signal);
      await connection.caughtUp(sessionId);
      if (status !== "completed") {
        throw new XagentError("provider_failed", `The history is unchanged (${terminalCode}). ${terminalReason}`);
      }
      const [event] = store.events.latest(runId, "compaction", 1);
      return { runId, sessionId, compaction: event ? EVENTS.compaction.parse(event) : null };
    },
  }),

  "sessions.rename": defineMethod({
    description: "Names a session, in at most six words.",
    params: z.strictObject({ sessionId: z.string(), name: ShortName }),
    result: SessionRecord,
    handle({ sessionId, name }, { services: { store, redactor } }) {
      store.sessions.rename(sessionId, redactor.redactDeep(name));
      return store.sessions.get(sessionId);
    },
  }),

  "sessions.remove": defineMethod({
    description:
      "Deletes an idle session with its runs, events, approvals and undo records, leaving none of its text on disk, and stops its jobs in this process.",
    params: z.strictObject({ sessionId: z.string() }),
    result: z.object({ sessionId: z.string() }),
    async handle({ sessionId }, { services, connection }) {
      const { store, features, home } = services;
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
        await forgetRemovedRuns(services);
      } catch (error) {
        const why = messageOf(asStorageError(error, home.stateDir) ?? error);
        throw new XagentError(
          "storage",
          `The session was removed, but its text may stay on disk until another is. ${why}`,
        );
      }
      return { sessionId };
    },
  }),
};
