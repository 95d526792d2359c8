import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { launchRun } from "../../core/run/launch.ts";
import { Attachment, ProductName, Prompt } from "../../protocol/content.ts";
import { XagentError } from "../../protocol/errors.ts";
import { EVENTS } from "../../protocol/events.ts";
import { Effort, JsonObject, LimitOverrides, Permission, SubagentLimits } from "../../protocol/pins.ts";
import { StartedRun } from "../../protocol/records.ts";

export const method = defineMethod({
  description: "Starts a run and returns at once. Its events follow as `run.event` notifications.",
  params: z.strictObject({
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
    outputSchema: JsonObject.optional().describe("A JSON Schema that the final reply must meet."),
    notices: z
      .array(EVENTS.notice)
      .max(10)
      .optional()
      .describe("What the client has to say of the request, to be recorded with the run."),
    productName: ProductName.optional(),
  }),
  result: StartedRun,
  async handle(params, { services, connection }) {
    if (params.plan && params.outputSchema) {
      throw new XagentError(
        "invalid_params",
        "A plan has its own form, so it cannot have an output schema too. Drop one.",
      );
    }
    if (params.outputSchema)
      (await import("../../core/json-schema.ts")).assertUsableSchema(params.outputSchema, "The output schema");
    const prompt = params.prompt.trimStart().startsWith("/")
      ? await (await import("./expand.ts")).expandPrompt(params, services)
      : params.prompt;
    const { runId, sessionId } = await launchRun(services, { ...params, prompt }, connection.host);
    connection.followRun({ runId, sessionId });
    return { runId, sessionId };
  },
});
