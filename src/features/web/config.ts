import * as z from "zod";
import { section } from "../../lib/json.ts";
import { SearchBackend } from "../../protocol/run-config.ts";
import { configKey } from "../../runtime/config.ts";

const isHost = (text: string) =>
  /^(\[[\da-f:.]+\]|[^\s/\\:@?#*]+)(:\d+)?$/i.test(text) && URL.canParse(`http://${text}`);

export const webConfig = configKey("web", () =>
  section({
    fetch: z.boolean().optional().meta({ description: "Whether the model gets the tool `web_fetch`.", default: true }),
    allowHosts: z
      .array(
        z
          .string()
          .trim()
          .refine(isHost, "must be a host, such as wiki.corp, localhost:3000 or [::1], with no scheme, path or *"),
      )
      .optional()
      .describe("Hosts that `web_fetch` may reach although they are not public, as `host` or `host:port`."),
    search: SearchBackend.optional().describe(
      "The search service. When you set one, the model gets the tool `web_search`. Brave and Tavily need a key in the environment.",
    ),
    searchUrl: z
      .url({ protocol: /^https?$/, error: "must be a URL such as http://127.0.0.1:8888" })
      .refine((url) => !/[@?#]|\/search\/?$/.test(url), "must stop before /search, and hold no password or query")
      .optional()
      .describe("The base URL of the search service. SearXNG needs one, and the others have a default."),
  })
    .refine(({ search, searchUrl }) => search !== "searxng" || searchUrl, {
      path: ["searchUrl"],
      error: "is needed for SearXNG, such as http://127.0.0.1:8888",
    })
    .describe("The tools that read and search the web."),
);
