/** The calls that xagent makes to a host that has registered a policy or tools. */
import * as z from "zod";
import { Action } from "./decisions.ts";

const call = { runId: z.string(), sessionId: z.string(), callId: z.string(), tool: z.string(), args: z.unknown() };

export const PolicyQuestion = z.object({
  ...call,
  effect: Action.shape.effect,
  paths: z.array(z.string()).describe("The real paths that a file tool will read or write."),
  command: z.string().nullable(),
  url: z.string().nullable().describe("Where a web tool will send its request."),
  grants: z.array(z.string()),
  workspaceRoot: z.string(),
});
export type PolicyQuestion = z.infer<typeof PolicyQuestion>;

export const PolicyVerdict = z.object({ allow: z.boolean(), reason: z.string().nullish() });
export type PolicyVerdict = z.infer<typeof PolicyVerdict>;

const Image = z.object({ mediaType: z.string().optional(), data: z.base64() });

export const HostToolResult = z.strictObject({
  text: z.string().default(""),
  images: z.array(Image).max(10).default([]),
  isError: z.boolean().default(false),
});

/** Strict, so that a reply that says it holds anything more is not taken. */
export const HostScreenshot = z.strictObject({
  windowId: z.string(),
  scope: z.literal("window").describe("The window alone: no desktop, other window or overlay."),
  width: z.int().min(1).max(2000),
  height: z.int().min(1).max(2000),
  image: Image,
});

export const ScreenshotRefusal = z.object({ refused: z.string().describe("Why the window cannot be captured alone.") });

export const CALLBACKS = {
  "host.scope": {
    description: "Asks a registered policy whether a call's target is within the host's scope. It comes first.",
    params: PolicyQuestion,
    result: PolicyVerdict,
  },
  "host.authorize": {
    description: "Asks a registered policy whether a call may go ahead now. It is asked again after a person's yes.",
    params: PolicyQuestion,
    result: PolicyVerdict,
  },
  "host.call": {
    description:
      "Runs a registered tool. `computer_screenshot` answers with a screenshot or a refusal. The image may have 2,000 pixels a side, and coordinates are in its pixels. xagent drops it if the answer names another window or scope, has any other field, or gives a wrong size. A remembered approval covers one window, and plan mode refuses the tool.",
    params: z.object(call),
    result: z.union([HostToolResult, HostScreenshot, ScreenshotRefusal]),
  },
};
