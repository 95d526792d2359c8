/** A host tool with a fixed contract. The isolation is the host's to build; here its claims are checked. */
import * as z from "zod";
import { describeIssues } from "../../lib/errors.ts";
import { prepareImage } from "../../lib/media/image.ts";
import { Screenshot, ScreenshotRefusal } from "../../protocol/host.ts";
import type { CallBack } from "../../runtime/method.ts";
import { defineTool, type Tool } from "../../runtime/tool.ts";
import { callHost } from "./tool.ts";

export const SCREENSHOT = "computer_screenshot";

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
      const parsed = Screenshot.safeParse(answer);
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
