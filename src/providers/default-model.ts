/** The model that a run gets when it names none. */
import { XagentError } from "../protocol/errors.ts";
import { isReady } from "./accounts.ts";
import { BUILT_IN, splitRef } from "./built-in.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";
import type { Provider } from "./provider.ts";
import { findProvider, providerNames } from "./providers.ts";

const SETTING = "model";

const defaultOf = ({ name, defaultModel }: Provider) => (defaultModel ? [`${name}/${defaultModel}`] : []);

function isUsable(ref: string, config: ProviderConfig, context: ProviderContext): boolean {
  const { provider } = splitRef(ref);
  return providerNames(config).includes(provider) && isReady(findProvider(provider, config, context.env), context);
}

/** Ignored while its provider has no key, so that a logout leaves nothing to clean up. */
function storedModel(config: ProviderConfig, context: ProviderContext): string | undefined {
  const ref = context.store.settings.get(SETTING);
  return ref && isUsable(ref, config, context) ? ref : undefined;
}

export const storeDefaultModel = (ref: string, { store }: ProviderContext) => store.settings.set(SETTING, ref);

/** The first login decides the default. A later one, for another provider, does not change it. */
export function offerDefaultModel(provider: Provider, config: ProviderConfig, context: ProviderContext) {
  const [ref] = defaultOf(provider);
  if (ref && !storedModel(config, context)) storeDefaultModel(ref, context);
}

/** The last resort for a run that names no model: the one stored at login, else by the keys that are present. */
export const defaultModel = (config: ProviderConfig, context: ProviderContext) =>
  storedModel(config, context) ?? BUILT_IN.flatMap(defaultOf).find((ref) => isUsable(ref, config, context));

/** What a new session gets when it names no model. */
export const configuredModel = (config: ProviderConfig, context: ProviderContext) =>
  (context.env.XAGENT_MODEL || config.model) ?? defaultModel(config, context);

export function noModelError(): XagentError {
  const variables = BUILT_IN.flatMap(({ keyVariables }) => keyVariables[0] ?? []);
  const ways = [
    "run `xagent login` to store a key",
    `set one of ${variables.join(", ")}`,
    'for a local model, pass --model ollama/<name>, or add your server under "providers" in config.json',
    "run `xagent demo` to watch a recorded run, which needs no key",
  ];
  return new XagentError("invalid_config", ["No model is set up. To get one:", ...ways].join("\n  - "));
}
