/** What the Responses and Chat Completions APIs share: OpenAI's SDK, and its way of counting tokens. */

import { OpenAI } from "openai/client";
import { APIError } from "openai/core/error";
import { _iterSSEMessages } from "openai/core/streaming";
import { tryParseJson } from "../lib/json.ts";
import type { ImagePart } from "../protocol/conversation.ts";
import { CLIENT_OPTIONS, NO_KEY, requestHeaders, type Send } from "./exchange.ts";
import type { Endpoint } from "./model.ts";
import { sendWithKey } from "./send-with-key.ts";

class SdkClient extends OpenAI {
  /** The SDK makes its user agent of this. */
  static override readonly name = "OpenAI";

  constructor({ baseUrl, isMaker }: Endpoint, apiKey: string | null) {
    const withoutOrganization = isMaker ? {} : { organization: null, project: null };
    super({ ...CLIENT_OPTIONS, ...withoutOrganization, baseURL: baseUrl, apiKey: apiKey ?? NO_KEY, adminAPIKey: null });
    // The SDK has just filled these from OPENAI_CUSTOM_HEADERS, and has no option to stop it.
    if (!isMaker) this._options.defaultHeaders = undefined;
  }
}

export const openAiSender = (endpoint: Endpoint, path: string) =>
  sendWithKey(endpoint, (apiKey) => connect(endpoint, path, apiKey));

function connect(endpoint: Endpoint, path: string, apiKey: string | null): Send {
  const client = new SdkClient(endpoint, apiKey);
  const headers = { ...requestHeaders(apiKey), ...endpoint.headers };
  return async (body, { signal }) =>
    eventsIn(await client.post(path, { body, headers, signal, stream: true }).asResponse());
}

/** Stands for `[DONE]`, the server's word that it has sent everything. */
export const DONE = { type: "done" };

/** The SDK's own stream hides `[DONE]`, and does not see an error that is wrapped in an array. */
async function* eventsIn(response: Response) {
  const failure = (error: object) => new APIError(undefined, error, undefined, response.headers);
  for await (const { event, data, raw } of _iterSSEMessages(response, new AbortController())) {
    // Older builds of llama.cpp send an error in a field of that name, and then `[DONE]`.
    const error = raw.find((line) => line.startsWith("error:"))?.slice("error:".length);
    if (error) throw failure({ error: tryParseJson(error) ?? error });
    if (data.trim() === "[DONE]") return void (yield DONE);
    // A keep-alive.
    if (data.trim() === "" && event !== "error") continue;
    const [value] = [JSON.parse(data)].flat();
    if (event === "error" || value?.error || value?.object === "error") throw failure(value?.error ?? value);
    yield value;
  }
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

export const dataUrl = ({ mediaType, data }: ImagePart) => `data:${mediaType};base64,${data}`;
