/** The methods that start a session's runs, change its settings and remove it. */

import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { newId } from "../../lib/ids.ts";
import { realFolder } from "../../lib/paths.ts";
import { Attachment, ProductName, Prompt, ShortName } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { EVENTS } from "../../protocol/events.ts";
import { PageSize, SessionRecord, SessionSettings, StartedRun } from "../../protocol/records.ts";
import {
  AttemptCount,
  Effort,
  JsonObject,
  LimitOverrides,
  MAX_ATTEMPTS,
  Permission,
  RunConfig,
  SubagentLimits,
} from "../../protocol/run-config.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod, type HostExtras } from "../../runtime/method.ts";
import { projectContextAt, withRunOptions } from "../../runtime/project.ts";
import { PRODUCT_NAME } from "../../runtime/run-config.ts";
import { sendMessage } from "../../runtime/send.ts";
import type { Services } from "../../runtime/services.ts";
import { assertIdle, chooseSettings, currentSettings, settingsOf } from "../../runtime/session.ts";
import { startRun } from "../../runtime/start.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { eraseDeleted, eraseFromSalvaged } from "../../store/sessions.ts";
import { asStorageError } from "../../store/store.ts";
import { forgetRemovedRuns } from "../undo/index.ts";
import { untilKey } from "../until/index.ts";

export const RunParams = z.strictObject({
  prompt: Prompt.describe("One that starts with `/name` is a command: see `commands.list`."),
  cwd: z.string().min(1).optional().describe("The working folder. Required for a new session."),
  sessionId: z.string().optional().describe("The session to go on with. Without it, a new one."),
  attachments: z.array(Attachment).max(100).optional(),
  account: z.string().optional(),
  model: z.string().optional().describe("provider/id"),
  effort: Effort.optional(),
  plan: z.boolean().optional().describe("Plan mode, for this request only: the run can change nothing."),
  questions: z
    .boolean()
    .optional()
    .describe("False if this client cannot show a question, so that `ask_user` is refused at once."),
  subagents: SubagentLimits.partial()
    .strict()
    .optional()
    .describe("Each count is clamped to 0 to 50, and `maxDepth` to 3."),
  attended: z.boolean().optional().describe("Whether a person can be asked. The default is false."),
  permission: Permission.optional().describe("For this run only."),
  allow: z.array(z.string()).max(1000).optional().describe("Tools and grants allowed in advance."),
  addDirs: z
    .array(z.string())
    .max(100)
    .optional()
    .describe("For this run, besides the session's own: more folders that are treated as the workspace is."),
  fastMode: z.boolean().optional().describe("May cost more, and promises no speed."),
  variant: z.string().optional().describe("For this run and its children: `scope`, `scope@version` or `none`."),
  requiredSkills: z
    .array(z.string().trim().min(1).max(200))
    .max(50)
    .optional()
    .describe("Skills that the model must follow for this request, as if the prompt had `$name`."),
  limits: LimitOverrides.optional().describe("Zero means no limit."),
  ...SessionSettings.pick({ until: true, protect: true }).shape,
  attempts: AttemptCount.optional().describe(
    "With `until`: how many runs try the request. The best that passes lands.",
  ),
  models: z.array(z.string()).min(1).max(MAX_ATTEMPTS).optional().describe("For the attempts to take in turn."),
  outputSchema: JsonObject.optional().describe("A JSON Schema that the final reply must meet."),
  notices: z
    .array(EVENTS.notice)
    .max(10)
    .optional()
    .describe("What the client has to say of the request, to be recorded with the run."),
  productName: ProductName.optional(),
});

/** Checks what a schema cannot, and expands a slash command. Few requests need either module, so they load late. */
async function readRequest<Params extends z.infer<typeof RunParams>>(
  params: Params,
  services: Services,
  host: HostExtras,
) {
  const { prompt, plan, outputSchema, sessionId } = params;
  if (plan && outputSchema)
    throw new XagentError(
      "invalid_params",
      "A plan has its own form, so it cannot have an output schema too. Drop one.",
    );
  if (outputSchema) (await import("../../lib/json-schema.ts")).assertUsableSchema(outputSchema, "The output schema");
  if (!prompt.trimStart().startsWith("/")) return params;

  const { store } = services;
  const session = sessionId === undefined ? undefined : store.sessions.get(sessionId);
  const cwd = params.cwd ?? session?.workingDirectory;
  // `startRun` refuses a request with no folder.
  if (cwd === undefined) return params;
  const variant = params.variant ?? (session && settingsOf(store, session.sessionId).variant);
  const { expandCommand } = await import("../commands/index.ts");
  const project = await withRunOptions(projectContextAt(cwd, services), { variant });
  return { ...params, ...(await expandCommand(params, project, host)) };
}

export const methods = {
  "sessions.run": defineMethod({
    description: "Starts a run and returns at once. Its events follow as `run.event` notifications.",
    params: RunParams,
    result: StartedRun,
    // `startRun` settles dead runs for an old session, and a new one must not wait for that.
    readsRuns: false,
    async handle(params, { services, connection }) {
      const { runId, sessionId } = await startRun(
        services,
        await readRequest(params, services, connection.host),
        connection.host,
      );
      connection.followRun({ runId, sessionId });
      return { runId, sessionId };
    },
  }),

  "sessions.send": defineMethod({
    description:
      "Steers a session's live run, or starts a run if none is live. The message arrives exactly once, even if a run ends at that moment. During a compaction or a person's command, the call waits for its end. A message that steers uses only `prompt` and `attachments`.",
    params: RunParams.omit({ outputSchema: true }).extend({
      sessionId: z.string(),
      cwd: z.string().min(1).optional().describe("By default the session's working folder."),
      plan: z.boolean().optional().describe("By default the session's setting."),
      queue: z.boolean().optional().describe("Do not steer: wait until the session is idle, then start a run."),
    }),
    result: StartedRun.extend({ steered: z.boolean().describe("False if it started a run, whose events follow.") }),
    async handle(params, { services, connection }) {
      const { sessionId } = params;
      const { runId, steered } = await sendMessage(services, params, connection, (request) =>
        readRequest(request, services, connection.host),
      );
      if (!steered) connection.followRun({ runId, sessionId });
      return { runId, sessionId, steered };
    },
  }),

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
      "Stores a person's choices for a session. They hold from its next run on, whichever client starts it. Fast mode may cost more, and promises no speed.",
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
