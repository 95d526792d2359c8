/** The providers that this process knows: the built-in ones, as config.json and the environment change them. */

import type { Env } from "../lib/home.ts";
import { XagentError } from "../protocol/errors.ts";
import { BUILT_IN, builtIn } from "./built-in.ts";
import type { ProviderConfig } from "./config.ts";
import type { Provider } from "./provider.ts";

const providerNames = (config: ProviderConfig) => [
  ...new Set([...BUILT_IN.map(({ name }) => name), ...Object.keys(config.providers)]),
];

export const originOf = (url: string) => new URL(url).origin;

const isAtOwnHost = ({ baseUrl, addresses }: Provider, url: string) =>
  addresses
    ? url.startsWith("https:") && addresses.hosts.test(new URL(url).hostname)
    : originOf(url) === originOf(baseUrl);

export function isOfficial({ name, baseUrl }: Provider): boolean {
  const base = builtIn(name);
  return base?.addresses ? isAtOwnHost(base, baseUrl) : baseUrl === base?.baseUrl;
}

/** A provider that was moved has none: what the sign-in gives is valid only at the service's own address. */
export const signInOf = (provider: Provider) => (isOfficial(provider) ? provider.signIn : undefined);

export const allProviders = (config: ProviderConfig, env: Env) =>
  providerNames(config).flatMap((name) => knownProvider(name, config, env) ?? []);

/** A cloud's provider is left out while it has no usable address. Its variables may be meant for another program. */
export function knownProvider(name: string, config: ProviderConfig, env: Env): Provider | undefined {
  try {
    return providerNames(config).includes(name) ? findProvider(name, config, env) : undefined;
  } catch (error) {
    if (builtIn(name)?.addresses) return undefined;
    throw error;
  }
}

export function findProvider(name: string, config: ProviderConfig, env: Env): Provider {
  const given = Object.hasOwn(config.providers, name) ? config.providers[name] : undefined;
  const base = given?.baseUrl ? withAddress(name, given.baseUrl) : builtIn(name);
  if (!base) {
    throw new XagentError(
      "invalid_config",
      `There is no provider "${name}". Choose from ${providerNames(config).join(", ")}, or add it under "providers" in config.json.`,
    );
  }
  const api = given?.api ?? base.api;
  const { href } = new URL(addressOf(base, env));
  // Anthropic's SDK adds /v1 itself, and OpenAI's does not.
  const baseUrl = href.replace(api === "anthropic" ? /(\/v1)?\/?$/ : /\/$/, "");
  const provider = { ...base, api, baseUrl, body: given?.body, ...(given?.api && { routes: [] }) };

  // A key or header that config.json pairs with an address is for that address only.
  if (!given || (given.baseUrl && originOf(given.baseUrl) !== originOf(baseUrl))) return provider;
  const headers = Object.entries(given.headers ?? {}).map(([name, value]) => [name.toLowerCase(), value]);
  return {
    ...provider,
    ...(given.apiKeyEnv && { keyVariables: [given.apiKeyEnv], keyIsOptional: false, prefersStoredKey: false }),
    keyCommand: given.apiKeyCommand,
    headers: Object.fromEntries(headers),
  };
}

/**
 * What an entry with a `baseUrl` starts from. Building a provider in must not change the API, address or account of an
 * entry that a user has under that name, nor send a key to its host.
 */
function withAddress(name: string, baseUrl: string): Provider {
  const base = builtIn(name);
  if (base?.movable) return { ...base, baseUrl };
  const own: Provider = { name, label: name, api: "chat", baseUrl, keyVariables: [], models: {} };
  if (!base || base.signIn === "ChatGPT" || !isAtOwnHost(base, baseUrl)) return own;
  return { ...base, api: own.api, baseUrl, addressVariables: [], routes: [], prefersStoredKey: true };
}

function addressOf({ name, baseUrl, addressVariables = [], addresses }: Provider, env: Env): string {
  const example = addresses?.example ?? builtIn(name)?.baseUrl;
  for (const variable of addressVariables) {
    const value = env[variable.name]?.trim();
    if (!value) continue;
    const url = variable.toBaseUrl?.(value) ?? value;
    if (/^https?:$/.test(URL.parse(url)?.protocol ?? "")) return url;
    const wanted = url ? `be a URL such as ${example}` : "be a region such as eu-west-1";
    throw new XagentError("invalid_config", `${variable.name} must ${wanted}. Correct or unset it.`);
  }
  if (baseUrl) return baseUrl;
  throw new XagentError(
    "invalid_config",
    `${name} has no address. Set ${addressVariables[0]?.name} to one such as ${example}, or run \`xagent login ${name}\` in a terminal.`,
  );
}

/** The provider as it serves one model. */
export function routed(provider: Provider, id: string): Provider {
  const route = provider.routes?.find(({ models }) => models.test(id));
  if (!route) return provider;
  const baseUrl = provider.baseUrl.replace(/\/v1$/, route.path);
  return { ...provider, api: route.api, baseUrl, headers: { ...route.headers, ...provider.headers } };
}
