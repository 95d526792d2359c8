import { XagentError } from "../protocol/errors.ts";
import type { Facts, Provider } from "./provider.ts";
import { isOfficial } from "./providers.ts";

/** Below this, the system prompt and the tools leave no room to work. */
const MIN_WINDOW = 6_000;

/** For a server that does not say. If it holds less, its first overflow error corrects this. */
const ASSUMED = { contextWindow: 32_768, maxOutput: 16_384 };

/** A model's sizes: from config.json or the catalogue, else from its server, else assumed. */
export async function sizesOf(provider: Provider, id: string, facts: Facts, apiKey: string | null) {
  const ref = `${provider.name}/${id}`;
  const unlisted = isOfficial(provider) ? provider.unlisted : undefined;
  const served =
    (facts.contextWindow ?? unlisted)
      ? undefined
      : await (await import("./server.ts")).servedWindow({ ...provider, apiKey }, id);
  const assumed = provider.unlisted;
  const contextWindow = facts.contextWindow ?? served?.contextWindow ?? assumed?.contextWindow ?? ASSUMED.contextWindow;
  const maxOutput = facts.maxOutput ?? served?.maxOutput ?? assumed?.maxOutput ?? ASSUMED.maxOutput;

  const setting = `models["${ref}"].contextWindow in config.json`;
  if (contextWindow < MIN_WINDOW) {
    const raise = served?.raise ?? `Give the server a larger window, and raise ${setting} to match.`;
    throw new XagentError(
      "invalid_config",
      `${ref} has a window of ${contextWindow} tokens, which is too small to work in: it takes at least ${MIN_WINDOW}, and 32768 is better. ${raise}`,
    );
  }
  return { contextWindow, maxOutput, overflowAdvice: served?.raise ?? `Set ${setting} to what the service holds.` };
}
