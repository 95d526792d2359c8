import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { assertUsableSchema, schemaChecker } from "../../lib/json-schema.ts";
import { prepareImage } from "../../lib/media/image.ts";
import { XagentError } from "../../protocol/errors.ts";
import { HostToolResult } from "../../protocol/host.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { CallBack } from "../../runtime/method.ts";
import { defineTool, type Tool, type ToolContext } from "../../runtime/tool.ts";

export const HostToolSpec = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, _ or -"),
  description: z.string().max(10_000).default(""),
  inputSchema: JsonObject.default({ type: "object" }),
});

export const callHost = (callBack: CallBack, tool: string, args: unknown, { run, callId }: ToolContext) =>
  callBack("host.call", { runId: run.runId, sessionId: run.sessionId, callId, tool, args }, run.signal);

export function hostTool({ name, description, inputSchema }: z.infer<typeof HostToolSpec>, callBack: CallBack): Tool {
  assertUsableSchema(inputSchema, `The inputSchema of ${name}`);
  // Services refuse any other root, and with it every request of the session.
  if ((inputSchema.type ?? "object") !== "object" || ["oneOf", "anyOf", "allOf"].some((key) => key in inputSchema)) {
    throw new XagentError(
      "invalid_params",
      `The inputSchema of ${name} must be an object, with no oneOf, anyOf or allOf at its root.`,
    );
  }
  const problemsOf = schemaChecker(inputSchema);

  return defineTool({
    name,
    description,
    jsonSchema: { type: "object", properties: {}, ...inputSchema },
    input: z.unknown().superRefine((args, context) => {
      for (const problem of problemsOf(args)) context.addIssue(problem);
    }),
    effect: () => ({ kind: "external", subject: `tool:${name}` }),
    async run(args, context) {
      const { watchWork } = await import("../undo/index.ts");
      await using _watcher = await watchWork(context.run, { isSupervised: false });
      const answer = HostToolResult.safeParse(await callHost(callBack, name, args, context));
      if (!answer.success) throw new Error(`The host's answer is malformed: ${describeIssues(answer.error)}.`);
      const { text, images, isError } = answer.data;
      const prepared = await Promise.all(
        images.map(({ data }) => prepareImage(Buffer.from(data, "base64"), "The host's picture")),
      );
      const captions = prepared.map(({ description }) => `[${description}]`);
      return {
        text: [text, ...captions].filter(Boolean).join("\n"),
        images: prepared.map(({ part }) => part),
        isError,
      };
    },
  });
}
