/** The tools that a host registers. Each call is sent back to the host. */
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { assertUsableSchema, schemaChecker } from "../../lib/json-schema.ts";
import { prepareImage } from "../../lib/media/image.ts";
import { XagentError } from "../../protocol/errors.ts";
import { HostScreenshot, HostToolResult, ScreenshotRefusal } from "../../protocol/host.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { CallBack } from "../../runtime/method.ts";
import { defineTool, type Tool, type ToolContext } from "../../runtime/tool.ts";

export const HostToolSpec = z.strictObject({
  name: z.string().regex(/^[\w-]{1,64}$/, "must be 1 to 64 letters, digits, _ or -"),
  description: z.string().max(10_000).default(""),
  inputSchema: JsonObject.default({ type: "object" }),
});

const callHost = (callBack: CallBack, tool: string, args: unknown, { run, callId }: ToolContext) =>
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

export const SCREENSHOT = "computer_screenshot";

/** A host tool with a fixed contract. The isolation is the host's to build; here its claims are checked. */
export const screenshotTool = (callBack: CallBack): Tool =>
  defineTool({
    name: SCREENSHOT,
    description:
      "Capture one window that the person approves, without the desktop, other windows or overlays. Coordinates are in the image's pixels, from its top left.",
    input: z.object({ windowId: z.string().min(1).max(200) }),
    // A yes is for one window.
    effect: ({ windowId }) => ({ kind: "external", subject: `tool:${SCREENSHOT}:${windowId}` }),
    async run({ windowId }, context) {
      const answer = await callHost(callBack, SCREENSHOT, { windowId }, context);
      const refusal = ScreenshotRefusal.safeParse(answer).data;
      if (refusal) throw new Error(`The host cannot capture that window alone: ${refusal.refused}`);

      const dropped = (why: string) => new Error(`The screenshot was dropped: ${why}. Go on without it.`);
      const parsed = HostScreenshot.safeParse(answer);
      if (!parsed.success) throw dropped(`the host's reply breaks the contract (${describeIssues(parsed.error)})`);
      const { width, height, image } = parsed.data;
      if (parsed.data.windowId !== windowId) throw dropped("it is of another window");

      const bytes = Buffer.from(image.data, "base64");
      const { part } = await prepareImage(bytes, "The screenshot");
      const real = await new Bun.Image(bytes).metadata();
      if (real.width !== width || real.height !== height) {
        throw dropped(`it is ${real.width}x${real.height}, but the window is said to be ${width}x${height}`);
      }
      return {
        text: `Window ${windowId}, ${width}x${height}. Coordinates are in this image's pixels.`,
        images: [part],
        details: { windowId, width, height },
      };
    },
  });
