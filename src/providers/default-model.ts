/** The model that a run gets when it names none. */

import { XagentError } from "../protocol/errors.ts";
import { isReady } from "./accounts.ts";
import { BUILT_IN, splitRef } from "./built-in.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";
import { expandName } from "./model-names.ts";
import type { Provider } from "./provider.ts";
import { knownProvider } from "./providers.ts";

const SETTING = "model";

const defaultOf = ({ name, defaultModel }: Provider) => (defaultModel ? [`${name}/${defaultModel}`] : []);

function readyProvider(name: string, config: ProviderConfig, context: ProviderContext): Provider | undefined {
  const provider = knownProvider(name, config, context.env);
  return provider && isReady(provider, context) ? provider : undefined;
}

/** Ignored while its provider has no key, so that a logout leaves nothing to clean up. */
function storedModel(config: ProviderConfig, context: ProviderContext): string | undefined {
  const ref = context.store.settings.get(SETTING);
  return ref && readyProvider(splitRef(ref).provider, config, context) ? ref : undefined;
}

export const storeDefaultModel = (ref: string, { store }: ProviderContext) => store.settings.set(SETTING, ref);

/** The first login decides the default. A later one, for another provider, does not change it. */
export function offerDefaultModel(provider: Provider, config: ProviderConfig, context: ProviderContext) {
  // A key for an entry of the user's own must not take the default from a key in the environment.
  if (config.providers[provider.name]?.baseUrl && !provider.movable) return;
  const [ref] = defaultOf(provider);
  if (ref && !storedModel(config, context)) storeDefaultModel(ref, context);
}

/** The last resort for a run that names no model: the one stored at login, else by the keys that are present. */
export function defaultModel(config: ProviderConfig, context: ProviderContext): string | undefined {
  const ready = BUILT_IN.values().map(({ name }) => readyProvider(name, config, context));
  return (
    storedModel(config, context) ?? ready.flatMap((provider) => (provider ? defaultOf(provider) : [])).next().value
  );
}

/** What a new session gets when it names no model. */
export function configuredModel(config: ProviderConfig, context: ProviderContext): string | undefined {
  const named = context.env.XAGENT_MODEL || config.model;
  return named === undefined ? defaultModel(config, context) : expandName(named, config, context);
}

export function noModelError(): XagentError {
  const ways = [
    "run `xagent login` to store a key or find a local server",
    "set a provider's key variable, such as ANTHROPIC_API_KEY, OPENAI_API_KEY, OPENROUTER_API_KEY or GEMINI_API_KEY",
    'for a local model, pass --model ollama/<name>, or add your server under "providers" in config.json',
    "run `xagent demo` to watch a recorded run, which needs no key",
  ];
  return new XagentError("invalid_config", ["No model is set up. To get one:", ...ways].join("\n  - "));
}
