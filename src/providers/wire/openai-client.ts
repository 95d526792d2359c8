import { OpenAI } from "openai/client";
import type { Target } from "../target.ts";
import type { Send } from "./exchange.ts";
import { CLIENT_OPTIONS, NO_KEY, requestHeaders } from "./transport.ts";

class Client extends OpenAI {
  /** The SDK makes its user agent of this. */
  static override readonly name = "OpenAI";

  constructor({ baseUrl, apiKey, isMaker }: Target) {
    const strangers = isMaker ? {} : { organization: null, project: null };
    super({ ...CLIENT_OPTIONS, ...strangers, baseURL: baseUrl, apiKey: apiKey ?? NO_KEY, adminAPIKey: null });
    // The SDK has just filled these from OPENAI_CUSTOM_HEADERS, and has no option to stop it.
    if (!isMaker) this._options.defaultHeaders = undefined;
  }
}

export function openAiSender(target: Target, path: string): Send {
  const client = new Client(target);
  const headers = requestHeaders(target.apiKey);
  return (body, { signal }) => client.post(path, { body, headers, signal, stream: true });
}

/** OpenAI answers `priority` to a request for `fast`. */
export const isFastTier = (tier: string | null | undefined) => tier === "priority" || tier === "fast";

type Count = number | null | undefined;

/** OpenAI's count of the prompt includes what was read from the cache and written to it. */
export function splitPrompt(total: Count, cache?: { cached_tokens?: Count; cache_write_tokens?: Count } | null) {
  const [cacheReadTokens, cacheWriteTokens] = [cache?.cached_tokens ?? 0, cache?.cache_write_tokens ?? 0];
  return {
    inputTokens: Math.max(0, (total ?? 0) - cacheReadTokens - cacheWriteTokens),
    cacheReadTokens,
    cacheWriteTokens,
  };
}
