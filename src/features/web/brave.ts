import * as z from "zod";
import { SEARCH_KEYS } from "../../providers/keys.ts";
import { type Backend, MAX_HITS } from "./backend.ts";

const Result = z.object({ title: z.string(), url: z.string(), description: z.string().nullish() });

export const brave: Backend = {
  label: "Brave",
  baseUrl: "https://api.search.brave.com",
  path: "res/v1/web/search",
  keyVariables: SEARCH_KEYS.brave,
  request: (q, key) => ({
    params: { q, count: String(MAX_HITS), text_decorations: "false" },
    headers: { "X-Subscription-Token": key },
  }),
  // With nothing found there is no `web`.
  reply: z
    .object({ type: z.literal("search").optional(), web: z.object({ results: z.array(Result) }).nullish() })
    .refine(({ type, web }) => type || web)
    .transform(({ web }) => ({
      hits: (web?.results ?? []).map(({ title, url, description }) => ({ title, url, excerpt: description ?? "" })),
    })),
};
