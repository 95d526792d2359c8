import * as z from "zod";
import { defineTool } from "../../runtime/tool.ts";
import { webConfig } from "./config.ts";
import { webUrl } from "./url.ts";

export const webFetchTool = defineTool({
  name: "web_fetch",
  description: "Read a public web page as Markdown.",
  input: z.object({ url: z.string(), offset: z.int().min(0).optional() }),
  describe: ({ url }) => ({ kind: "fetch", verb: "Fetch", subject: url }),
  offered: ({ config }) => webConfig.read(config)?.fetch !== false,
  effect: async ({ url }, { run }) => (await import("./fetch-effect.ts")).fetchEffect(webUrl(url), run),
  run: async ({ url, offset = 0 }, context) => (await import("./read-page.ts")).readPage(webUrl(url), offset, context),
});
