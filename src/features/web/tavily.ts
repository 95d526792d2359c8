import * as z from "zod";
import { SEARCH_KEYS } from "../../providers/keys.ts";
import { type Backend, MAX_HITS } from "./backend.ts";

const Result = z.object({ title: z.string(), url: z.string(), content: z.string().nullish() });

export const tavily: Backend = {
  label: "Tavily",
  baseUrl: "https://api.tavily.com",
  path: "search",
  keyVariables: SEARCH_KEYS.tavily,
  request: (query, key) => ({ headers: { Authorization: `Bearer ${key}` }, json: { query, max_results: MAX_HITS } }),
  reply: z.object({ results: z.array(Result) }).transform(({ results }) => ({
    hits: results.map(({ title, url, content }) => ({ title, url, excerpt: content ?? "" })),
  })),
};
