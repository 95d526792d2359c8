/** Turns a model's name into a Model: finds its provider, key and limits, and loads the adapter for its API. */

import { realPath } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import { type ChosenAccount, chooseAccount, ENV_ACCOUNT } from "./accounts.ts";
import { REPLAY, splitRef } from "./built-in.ts";
import { costOf, editToolOf, fastModeOf, modelInfo, whyNoFastMode } from "./catalogue.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";
import { defaultModel, noModelError } from "./default-model.ts";
import { KnownWindow, MIN_WINDOW, ModelMemory } from "./memory.ts";
import type { Adapter, Api, Endpoint, Model } from "./model.ts";
import { expandName, resolveModel } from "./model-names.ts";
import type { ModelInfo, Provider } from "./provider.ts";
import { findProvider, isOfficial, knownProvider, routed } from "./providers.ts";

interface ModelChoice {
  /** From a flag, the environment, the session or config.json. Without one, the default model is used. */
  model: string | undefined;
  account: string | undefined;
  workingDirectory: string;
}

/** Each brings an SDK with it, so only the one in use is loaded. */
const ADAPTERS: Record<Api, () => Promise<{ adapter: Adapter }>> = {
  anthropic: () => import("./api-anthropic.ts"),
  responses: () => import("./api-responses.ts"),
  chat: () => import("./api-chat.ts"),
};

/** Throws `invalid_config`, with the way to fix it, when the model cannot be used. */
export async function openModel(choice: ModelChoice, config: ProviderConfig, context: ProviderContext): Promise<Model> {
  const named = choice.model ?? defaultModel(config, context);
  if (named === undefined) throw noModelError();
  const { provider: name, id } = splitRef(await resolveModel(named, config, context));
  if (name === REPLAY) return (await import("./replay.ts")).replayModel(realPath(id, choice.workingDirectory));
  const provider = routed(findProvider(name, config, context.env), id);
  return connectModel(provider, id, chooseAccount(provider, choice.account, context), config, context);
}

export async function connectModel(
  provider: Provider,
  id: string,
  { account, apiKey: currentKey, advice, plan }: ChosenAccount,
  config: ProviderConfig,
  context: ProviderContext,
): Promise<Model> {
  const ref = `${provider.name}/${id}`;
  const info = modelInfo(provider, id, config);
  info.contextWindow ??= plan?.windows[id];
  // A key that cannot be had stops the run before it starts. A plan's token is refreshed by the request that needs
  // it, where a failure is retried, and here only to ask for the window of a model that is newer than the sign-in.
  const apiKey = plan ? (info.contextWindow ? null : await currentKey().catch(() => null)) : await currentKey();
  const [{ contextWindow, isGuess, maxOutput, overflowAdvice }, sampling] = await Promise.all([
    limitsOf(provider, id, info, apiKey),
    samplingOf(provider, id, apiKey),
  ]);
  // Another key in the same variable is another account.
  const identity = [ref, provider.api, provider.baseUrl, account, account === ENV_ACCOUNT && apiKey];
  const memory = new ModelMemory(context.store.settings, identity);
  const source = config.models[ref]?.contextWindow ? "config" : isGuess ? "guess" : "known";
  const window = new KnownWindow(memory, ref, { tokens: contextWindow, source });
  const fastMode = fastModeOf(provider, id);

  const endpoint: Endpoint = {
    provider: provider.name,
    id,
    api: provider.api,
    baseUrl: provider.baseUrl,
    apiKey: currentKey,
    headers: provider.headers,
    body: provider.body,
    isPlan: plan !== undefined,
    isMaker: provider.makes?.includes(provider.api) ?? false,
    efforts: info.efforts ?? null,
    thinking: info.thinking ?? "unknown",
    takesImages: info.takesImages ?? null,
    fastModeBeta: fastMode?.beta ?? null,
    sampling,
    memory,
    window,
    cost(tokens, servedFast) {
      const factor = servedFast ? fastMode?.priceFactor : 1;
      return info.price && factor ? costOf(info.price, tokens) * factor : null;
    },
    advice: { auth: advice, overflow: overflowAdvice },
  };
  return {
    ref,
    account,
    contextWindow: window.tokens,
    maxOutput,
    priced: info.price !== undefined,
    costOf: endpoint.cost,
    unpricedWhenFast: fastMode?.priceFactor === undefined,
    editTool: editToolOf(id),
    whyNoFastMode: whyNoFastMode(provider, id),
    whyNotUnattended: plan?.whyNotUnattended,
    stream: (await ADAPTERS[provider.api]()).adapter(endpoint),
  };
}

/** For a run that sends no request. It needs no key, no server and not even a model's name, and cannot be asked. */
export function describeModel(choice: ModelChoice, config: ProviderConfig, context: ProviderContext): Model {
  const ref = choice.model ? expandName(choice.model, config, context) : (defaultModel(config, context) ?? "");
  const { provider: name, id } = splitRef(ref);
  const provider = knownProvider(name, config, context.env);
  const info = provider && modelInfo(provider, id, config);
  return {
    ref,
    account: choice.account ?? null,
    contextWindow: info?.contextWindow ?? ASSUMED.contextWindow,
    maxOutput: info?.maxOutput ?? ASSUMED.maxOutput,
    priced: false,
    editTool: editToolOf(id),
    whyNoFastMode: null,
    stream: () => Promise.reject(new Error(`${ref} was described, not opened`)),
  };
}

/** For a server that does not say. If it holds less, its first overflow error corrects this. */
const ASSUMED = { contextWindow: 32_768, maxOutput: 16_384 };

/** A model's token limits: from config.json or the catalogue, else from its server, else assumed. */
async function limitsOf(provider: Provider, id: string, info: ModelInfo, apiKey: string | null) {
  const ref = `${provider.name}/${id}`;
  const unlisted = isOfficial(provider) ? provider.unlisted : undefined;
  const served =
    (info.contextWindow ?? unlisted)
      ? undefined
      : await (await import("./server-info.ts")).servedWindow({ ...provider, apiKey }, id);
  const assumed = provider.unlisted;
  const contextWindow = info.contextWindow ?? served?.contextWindow ?? assumed?.contextWindow ?? ASSUMED.contextWindow;
  const maxOutput = info.maxOutput ?? served?.maxOutput ?? assumed?.maxOutput ?? ASSUMED.maxOutput;

  const setting = `models["${ref}"].contextWindow in config.json`;
  if (contextWindow < MIN_WINDOW) {
    const raise = served?.raise ?? `Give the server a larger window, and raise ${setting} to match.`;
    throw new XagentError(
      "invalid_config",
      `${ref} has a window of ${contextWindow} tokens, which is too small to work in: it takes at least ${MIN_WINDOW}, and 32768 is better. ${raise}`,
    );
  }
  const isGuess = !info.contextWindow && !served;
  return {
    contextWindow,
    isGuess,
    maxOutput,
    overflowAdvice: served?.raise ?? `Set ${setting} to what the service holds.`,
  };
}

async function samplingOf(provider: Provider, id: string, apiKey: string | null) {
  const isOllama = provider.name === "ollama" || URL.parse(provider.baseUrl)?.port === "11434";
  return isOllama ? (await import("./server-info.ts")).ollamaSampling({ ...provider, apiKey }, id) : undefined;
}
