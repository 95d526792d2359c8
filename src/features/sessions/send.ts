/** The methods that take a request: to start a run, or to steer the live one. */

import * as z from "zod";
import { Attachment, ProductName, Prompt } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { EVENTS } from "../../protocol/events.ts";
import { SessionSettings, StartedRun } from "../../protocol/records.ts";
import {
  AttemptCount,
  Effort,
  JsonObject,
  LimitOverrides,
  MAX_ATTEMPTS,
  Permission,
  SubagentLimits,
} from "../../protocol/run-config.ts";
import { defineMethod, type HostExtras } from "../../runtime/method.ts";
import { projectContextAt, withRunOptions } from "../../runtime/project.ts";
import { sendMessage } from "../../runtime/send.ts";
import type { Services } from "../../runtime/services.ts";
import { settingsOf } from "../../runtime/session.ts";
import { startRun } from "../../runtime/start.ts";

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
    .describe(
      "How many subagents the run may start. The defaults are `maxChildren` 4, `maxByProfile` 2 for `worker` and 3 for `explorer`, and 1 for the others. Each count is clamped to 0 to 50, and `maxDepth` to 3. Subagents of earlier slices count too, and so do those that failed to start.",
    ),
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
      "Steers a session's live run, or starts a run if none is live. The message arrives exactly once, even if a run ends at that moment. During a compaction or a person's command, the call waits for its end. Waiting messages keep their order within one process. They are not stored, so if the process ends first, the call fails and nothing is sent. A message that steers uses only `prompt` and `attachments`.",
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
};
