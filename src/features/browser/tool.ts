import * as z from "zod";
import { OWN } from "../../agent/tool.ts";
import { defineTool, type Tool } from "../../runtime/tool.ts";
import { agentBrowsers } from "./browsers.ts";
import { addressOf, visit, withUpload } from "./effects.ts";

const ACTIONS = [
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

const Input = z.object({
  action: z.enum(ACTIONS),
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
export type Input = z.infer<typeof Input>;

export const browserTool: Tool<Input> = defineTool({
  name: "browser",
  description:
    "Drive a real browser, to see and test a web page. Opening and acting return the page's outline, with refs to act on. `console` gives errors and failed requests. To reload, open the URL again.",
  input: Input,
  describe: ({ action = "", url, path, ref, key = "" }) => ({
    kind: "other",
    verb: "Browser",
    subject: `${action} ${url ?? path ?? ref ?? key}`,
  }),
  async effect(input, { run }) {
    const browser = agentBrowsers.get(run.sessionId);
    const address = input.action === "open" && input.url ? addressOf(input.url, run.config) : browser?.address();
    // With no page, or only to close it, nothing is reached.
    if (!address || input.action === "close") return { ...OWN, notInPlan: "Plan mode has no browser." };
    const { BrowserHosts } = await import("./hosts.ts");
    const hosts = browser?.hosts ?? new BrowserHosts(run);
    hosts.run = run;
    const effect = { ...visit(address, run.config, input.action === "open"), host: hosts.lacks(address) };
    return input.action === "upload" && input.path ? withUpload(effect, input.path, run.config) : effect;
  },
  run: async (input, context) => (await import("./act.ts")).act(browserTool, input, context),
});
