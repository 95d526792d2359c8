import * as z from "zod";
import { SEARCH_KEYS } from "../../providers/keys.ts";

export interface SearchHit {
  title: string;
  url: string;
  excerpt: string;
}

export const MAX_HITS = 10;

/** A search service: how to ask it, and how to read its reply. */
export interface SearchService {
  label: string;
  /** Missing for a service that people host themselves. */
  baseUrl?: string;
  path: string;
  /** The variables that may hold its key. Empty if it takes none. */
  keyVariables: string[];
  request(
    query: string,
    key: string,
  ): { params?: Record<string, string>; headers?: Record<string, string>; json?: object };
  /** `warning` is what went wrong in a search that the service still counts as a success. */
  reply: z.ZodType<{ hits: SearchHit[]; warning?: string }>;
  /** What an HTTP status means at this service. */
  statuses?: Record<number, string>;
}

const maybeText = z.string().nullish();

const SearxngResult = z.object({ title: maybeText, url: maybeText, content: maybeText });

const searxng: SearchService = {
  label: "SearXNG",
  path: "search",
  keyVariables: [],
  request: (q) => ({ params: { q, format: "json" } }),
  reply: z
    .object({ results: z.array(SearxngResult), unresponsive_engines: z.array(z.array(z.string())).default([]) })
    .transform(({ results, unresponsive_engines }) => ({
      hits: results.flatMap(({ title, url, content }) =>
        url ? { title: title ?? "", url, excerpt: content ?? "" } : [],
      ),
      warning: unresponsive_engines.map((engineAndError) => engineAndError.join(": ")).join("; "),
    })),
  statuses: { 403: "The instance must list json under search.formats in its settings.yml." },
};

const BraveResult = z.object({ title: z.string(), url: z.string(), description: maybeText });

const brave: SearchService = {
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
    .object({ type: z.literal("search").optional(), web: z.object({ results: z.array(BraveResult) }).nullish() })
    .refine(({ type, web }) => type || web)
    .transform(({ web }) => ({
      hits: (web?.results ?? []).map(({ title, url, description }) => ({ title, url, excerpt: description ?? "" })),
    })),
};

const TavilyResult = z.object({ title: z.string(), url: z.string(), content: maybeText });

const tavily: SearchService = {
  label: "Tavily",
  baseUrl: "https://api.tavily.com",
  path: "search",
  keyVariables: SEARCH_KEYS.tavily,
  request: (query, key) => ({ headers: { Authorization: `Bearer ${key}` }, json: { query, max_results: MAX_HITS } }),
  reply: z.object({ results: z.array(TavilyResult) }).transform(({ results }) => ({
    hits: results.map(({ title, url, content }) => ({ title, url, excerpt: content ?? "" })),
  })),
};

export const BACKENDS = { searxng, brave, tavily };
