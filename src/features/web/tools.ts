import * as z from "zod";
import type { Env } from "../../lib/home.ts";
import type { RunConfig } from "../../protocol/run-config.ts";
import { SEARCH_KEYS } from "../../providers/keys.ts";
import { defineTool } from "../../runtime/tool.ts";
import { webConfig } from "./config.ts";
import { requestTo, webUrl } from "./url.ts";

export const webFetchTool = defineTool({
  name: "web_fetch",
  details:
    "Fetches a web page. `web.fetch` in config.json turns it off, and `web.allowHosts` lets it reach private hosts.",
  description: "Read a public web page as Markdown.",
  input: z.object({ url: z.string(), offset: z.int().min(0).optional() }),
  describe: ({ url }) => ({ kind: "fetch", verb: "Fetch", subject: url }),
  offered: ({ config }) => webConfig.read(config)?.fetch !== false,
  effect: async ({ url }, { run }) => (await import("./fetch-effect.ts")).fetchEffect(webUrl(url), run),
  run: async ({ url, offset = 0 }, context) => (await import("./fetch.ts")).webFetch(webUrl(url), offset, context),
});

/** The variable to set, if the backend needs a key and has none. */
export function missingKey(backend: RunConfig["web"]["search"], env: Env): string | undefined {
  const variables = backend && backend !== "searxng" ? SEARCH_KEYS[backend] : [];
  return variables.some((name) => env[name]) ? undefined : variables[0];
}

export const webSearchTool = defineTool({
  name: "web_search",
  details:
    "Searches the web. The model gets it only when `web.search` is set in config.json, and the service has the key that it needs.",
  description: "Search the web for titles, URLs and excerpts.",
  input: z.object({ query: z.string().trim().min(1).max(400) }),
  describe: ({ query }) => ({ kind: "fetch", verb: "Search the web", subject: query }),
  offered: ({ config, env }) => {
    const search = webConfig.read(config)?.search;
    return search !== undefined && !missingKey(search, env);
  },
  effect: async (_, { run }) => requestTo((await import("./search.ts")).chooseBackend(run).endpoint),
  run: async ({ query }, context) => (await import("./search.ts")).webSearch(query, context),
});
