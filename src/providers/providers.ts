/** The providers that this process knows: the built-in ones, as config.json and the environment change them. */

import type { Env } from "../lib/home.ts";
import { XagentError } from "../protocol/errors.ts";
import { BUILT_IN, builtIn, splitRef } from "./built-in.ts";
import type { ProviderConfig } from "./config.ts";
import type { Provider } from "./provider.ts";

export const providerNames = (config: ProviderConfig) => [
  ...new Set([...BUILT_IN.map(({ name }) => name), ...Object.keys(config.providers)]),
];

export const isOfficial = ({ name, baseUrl }: Provider) => baseUrl === builtIn(name)?.baseUrl;

export const originOf = (url: string) => new URL(url).origin;

export function checkedRef(ref: string) {
  const parts = splitRef(ref);
  if (parts.provider && parts.id) return parts;
  const owner = BUILT_IN.find(({ models }) => Object.hasOwn(models, ref));
  const example = owner ? `${owner.name}/${ref}` : "anthropic/claude-opus-5-6";
  throw new XagentError(
    "invalid_config",
    `"${ref}" is not a model. Write provider/id, such as ${example}; \`xagent models\` lists them.`,
  );
}

export const allProviders = (config: ProviderConfig, env: Env) =>
  providerNames(config).map((name) => findProvider(name, config, env));

export function findProvider(name: string, config: ProviderConfig, env: Env): Provider {
  const given = Object.hasOwn(config.providers, name) ? config.providers[name] : undefined;
  const base = builtIn(name) ?? (given?.baseUrl ? custom(name, given.baseUrl) : undefined);
  if (!base) {
    throw new XagentError(
      "invalid_config",
      `There is no provider "${name}". Choose from ${providerNames(config).join(", ")}, or add it under "providers" in config.json.`,
    );
  }
  const api = given?.api ?? base.api;
  const { href } = new URL(addressFromEnv(base, env) ?? given?.baseUrl ?? base.baseUrl);
  // Anthropic's SDK adds /v1 itself, and OpenAI's does not.
  const baseUrl = href.replace(api === "anthropic" ? /(\/v1)?\/?$/ : /\/$/, "");
  // A key that config.json pairs with an address is for that address only.
  const keyApplies = !given?.baseUrl || originOf(given.baseUrl) === originOf(baseUrl);
  const keyVariables = given?.apiKeyEnv && keyApplies ? [given.apiKeyEnv] : base.keyVariables;
  return { ...base, api, baseUrl, keyVariables };
}

const custom = (name: string, baseUrl: string): Provider => ({
  name,
  label: name,
  api: "chat",
  baseUrl,
  keyVariables: [],
  models: {},
});

function addressFromEnv({ addressVariable: variable, baseUrl }: Provider, env: Env): string | undefined {
  const value = variable && env[variable.name]?.trim();
  if (!variable || !value) return undefined;
  const url = variable.toBaseUrl?.(value) ?? value;
  if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return url;
  throw new XagentError("invalid_config", `${variable.name} must be a URL such as ${baseUrl}. Correct or unset it.`);
}
