/** Gives each request the key that is valid now, since a token may expire in the middle of a run. */

import { unlessAborted } from "../lib/wait.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Send } from "./exchange.ts";
import { isWrongKey } from "./failures.ts";
import { type Endpoint, ProviderError } from "./model.ts";

/** `connect` makes a sender for one key. A request whose key is refused is sent once more, if there is a newer key. */
export function sendWithKey(endpoint: Endpoint, connect: (apiKey: string | null) => Send): Send {
  let current: { key: string | null; send: Send } | undefined;
  function senderFor(key: string | null) {
    if (current?.key !== key) current = { key, send: connect(key) };
    return current.send;
  }

  return async (body, request) => {
    const key = await keyFor(endpoint, request.signal);
    try {
      return await senderFor(key)(body, request);
    } catch (error) {
      if (key === null || !isRefusal(error)) throw error;
      const newer = await keyFor(endpoint, request.signal, key);
      if (newer === key) throw error;
      return senderFor(newer)(body, request);
    }
  };
}

/** AWS answers 403 to a token that has expired. */
const isRefusal = (error: unknown) =>
  error instanceof Error && "status" in error && (error.status === 403 || isWrongKey(error.status, error.message));

/** An interrupt ends the wait, but not the work: other requests may be waiting for the same key. */
async function keyFor({ apiKey }: Endpoint, signal: AbortSignal, refused?: string) {
  try {
    return await unlessAborted(apiKey(refused), signal);
  } catch (error) {
    throw error instanceof XagentError ? new ProviderError("provider_auth", error.message) : error;
  }
}
