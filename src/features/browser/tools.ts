/** The definitions of `browser` and `annotation_mark`. Puppeteer loads only with act.ts, at the first call. */

import { fileURLToPath } from "node:url";
import * as z from "zod";
import type { StopVerdict } from "../../agent/agent.ts";
import { type Effect, OWN } from "../../agent/tool.ts";
import { realPath } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import { defineTool, type Tool } from "../../runtime/tool.ts";
import { addressOf, originOf, refuseFile } from "./addresses.ts";
import { annotationQueue } from "./queue.ts";
import { agentBrowsers } from "./registry.ts";

const ACTION_NAMES = [
  "open",
  "snapshot",
  "click",
  "type",
  "select",
  "press",
  "upload",
  "scroll",
  "wait",
  "back",
  "resize",
  "tabs",
  "screenshot",
  "console",
  "close",
] as const;

const side = z.int().min(200).max(4_000).optional();

const BrowserInput = z.object({
  action: z.enum(ACTION_NAMES),
  url: z.string().max(8_000).optional().describe("open: http(s), or the path of a workspace file"),
  ref: z.string().optional().describe("An element of the outline, such as e12"),
  text: z.string().max(100_000).optional().describe("type: replaces the field's text. wait: until the page shows it"),
  value: z.string().optional().describe("select: an option's label or value"),
  key: z.string().optional().describe("press: such as Enter or Control+a"),
  path: z.string().optional().describe("upload: a workspace file"),
  direction: z.enum(["up", "down", "left", "right"]).optional().describe("scroll; with only a ref, to that element"),
  seconds: z.number().min(0).max(60).optional().describe("wait"),
  width: side,
  height: side,
  tab: z.int().min(1).optional().describe("tabs: the one to switch to"),
  offset: z.int().min(0).optional().describe("snapshot: lines to skip"),
  accept: z.boolean().optional().describe("Say yes to a confirm dialog that this action opens"),
});
export type BrowserInput = z.infer<typeof BrowserInput>;

/** @public */
export const browserTool: Tool<BrowserInput> = defineTool({
  name: "browser",
  details:
    "Opens a page in a real browser, acts on it and takes screenshots. The model reads the page's accessibility tree, without frames from other origins. A `confirm` or `prompt` dialog is dismissed unless the call has `accept`. The window starts at 1280 by 800 pixels, and the browser is closed after 30 idle minutes.",
  description:
    "Drive a real browser, to see and test a web page. Opening and acting return the page's outline, with refs to act on. `console` gives errors and failed requests. To reload, open the URL again.",
  input: BrowserInput,
  describe: ({ action = "", url, path, ref, key = "" }) => ({
    kind: "other",
    verb: "Browser",
    subject: `${action} ${url ?? path ?? ref ?? key}`,
  }),
  async effect(input, { run }) {
    const browser = agentBrowsers.get(run.scratchId);
    const address = input.action === "open" && input.url ? addressOf(input.url, run.config) : browser?.address();
    // With no page, or only to close it, nothing is reached.
    if (!address || input.action === "close") return { ...OWN, notInPlan: "Plan mode has no browser." };
    const hosts = browser?.hosts ?? new (await import("./hosts.ts")).BrowserHosts(run);
    hosts.run = run;
    const subject = `origin:${originOf(address)}`;
    const effect: Effect = { kind: "external", url: address.href, subject, host: hosts.missingRule(address) };
    const opened = input.action === "open" && address.protocol === "file:" && fileURLToPath(address);
    const file = input.action === "upload" ? input.path : opened;
    if (!file) return effect;
    const path = realPath(file, run.config.workingDirectory);
    return { ...effect, reads: [path], refusal: refuseFile(run.config.sandbox, path) };
  },
  run: async (input, context) => (await import("./act.ts")).act(browserTool, input, context),
});

/** @public */
export const markTool = defineTool({
  name: "annotation_mark",
  details: "Marks a note that you left with `/annotate:` as fixed or not fixed.",
  description: "Say how one of the person's page notes came out. Its pin shows it.",
  input: z.object({
    number: z.int(),
    status: z.enum(["fixed", "not_fixed"]),
    reason: z.string().max(1_000).optional().describe("What you changed, or why you did not"),
  }),
  describe: ({ number = "", status = "" }) => ({
    kind: "other",
    verb: "Mark note",
    subject: `${number} ${status.replace("_", " ")}`,
  }),
  effect: () => ({ ...OWN, notInPlan: "Nothing is fixed in plan mode, so no note is marked." }),
  run({ number, status, reason }, { run }) {
    if (status === "not_fixed" && !reason?.trim()) throw new Error("Give the reason why it is not fixed.");
    const queue = annotationQueue(run.services);
    const note = queue
      .list(run.config.workspaceRoot)
      .find((note) => note.number === number && note.status !== "queued");
    if (!note) throw new Error(`No note ${number} was sent to you, or the person has changed or dropped it.`);
    queue.update(note.annotationId, { status, reason: reason ? run.services.redactor.redact(reason) : null });
    return { text: `Note ${number} is marked.`, details: { annotationId: note.annotationId, status } };
  },
});

/** A note that is still not marked stays `sent`, and the person can send it again. @public */
export function remindToMark(run: Run): StopVerdict | undefined {
  if (run.config.plan) return undefined;
  const slices = new Set<string | null>(run.services.store.runs.slices(run.runId));
  const open = annotationQueue(run.services)
    .list(run.config.workspaceRoot)
    .filter(({ status, runId }) => status === "sent" && slices.has(runId));
  if (open.length === 0) return undefined;
  return {
    remind: `Mark these notes with annotation_mark, and then report: ${open.map(({ number }) => number).join(", ")}.`,
  };
}
