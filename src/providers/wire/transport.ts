/** How both SDKs are set up. Retries and timeouts belong to the run, where they can be seen. */
import { replyTooLarge } from "./failures.ts";

/** Events wrap each token in a few hundred bytes, and the longest replies have 128,000 tokens. */
const MAX_RESPONSE_BYTES = 128 * 1024 * 1024;
const LONGEST_TIMER_MS = 2 ** 31 - 1;

export const CLIENT_OPTIONS = {
  maxRetries: 0,
  timeout: LONGEST_TIMER_MS,
  logLevel: "off",
  fetch: boundedFetch,
} as const;

/** Given in place of a key, since without one the SDKs look for credentials of their own. It is never sent. */
export const NO_KEY = "none";

export const requestHeaders = (apiKey: string | null) => ({
  "content-type": "application/json",
  // It would tell the service of the timeout above, which only means that there is none.
  "x-stainless-timeout": null,
  ...(apiKey === null && { authorization: null }),
});

async function boundedFetch(url: string | URL | Request, init?: RequestInit): Promise<Response> {
  // A redirect would hand the conversation, and any custom header, to a host that nobody chose.
  const response = await fetch(url, { ...init, redirect: "manual", timeout: false });
  let bytes = 0;
  const counter = new TransformStream<Uint8Array, Uint8Array>({
    transform(chunk, controller) {
      bytes += chunk.length;
      if (bytes > MAX_RESPONSE_BYTES) throw replyTooLarge();
      controller.enqueue(chunk);
    },
  });
  return new Response(response.body?.pipeThrough(counter), response);
}
