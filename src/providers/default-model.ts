import { XagentError } from "../protocol/errors.ts";
import type { UserConfig } from "../runtime/config.ts";
import type { Services } from "../runtime/services.ts";
import { isReady } from "./accounts/choose-account.ts";
import type { Provider } from "./provider.ts";
import { BUILT_IN, findProvider, providerNames, splitRef } from "./providers.ts";

const SETTING = "model";

const naturalModel = ({ name, defaultModel }: Provider) => (defaultModel ? [`${name}/${defaultModel}`] : []);

function isUsable(ref: string, config: UserConfig, services: Services): boolean {
  const { provider } = splitRef(ref);
  return providerNames(config).includes(provider) && isReady(findProvider(provider, config, services.env), services);
}

/** Passed over while its provider has no key, so that a logout leaves nothing to clean up. */
function storedModel(config: UserConfig, services: Services): string | undefined {
  const ref = services.store.settings.get(SETTING);
  return ref && isUsable(ref, config, services) ? ref : undefined;
}

export const storeDefaultModel = (ref: string, { store }: Services) => store.settings.set(SETTING, ref);

/** The first login decides the default. A later one, for another provider, does not move it unasked. */
export function offerDefaultModel(provider: Provider, config: UserConfig, services: Services) {
  const [ref] = naturalModel(provider);
  if (ref && !storedModel(config, services)) storeDefaultModel(ref, services);
}

/** The last resort for a run that names no model: the one stored at login, else by the keys that are present. */
export const defaultModel = (config: UserConfig, services: Services) =>
  storedModel(config, services) ?? BUILT_IN.flatMap(naturalModel).find((ref) => isUsable(ref, config, services));

/** What a new session gets when it names no model. */
export const standingModel = (config: UserConfig, services: Services) =>
  (services.env.XAGENT_MODEL || config.model) ?? defaultModel(config, services);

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
