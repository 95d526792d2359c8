import { realPath } from "../lib/paths.ts";
import type { UserConfig } from "../runtime/config.ts";
import type { Services } from "../runtime/services.ts";
import { chooseAccount } from "./accounts/choose-account.ts";
import { editToolOf, factsOf } from "./catalogue.ts";
import { defaultModel, noModelError } from "./default-model.ts";
import { fastModeOf, whyNoFastMode } from "./fast-mode.ts";
import type { Model } from "./model.ts";
import { costOf } from "./price.ts";
import { checkedRef, findProvider, REPLAY } from "./providers.ts";
import type { Adapter, Api, Target } from "./target.ts";
import { sizesOf } from "./window.ts";

interface ModelChoice {
  /** From a flag, the environment, the session or config.json. Without one, the stored or natural default is taken. */
  model: string | undefined;
  account: string | undefined;
  workingDirectory: string;
}

/** Each brings an SDK with it, so only the one in use is loaded. */
const ADAPTERS: Record<Api, () => Promise<{ adapter: Adapter }>> = {
  anthropic: () => import("./wire/anthropic.ts"),
  responses: () => import("./wire/responses.ts"),
  chat: () => import("./wire/chat.ts"),
};

/** Throws `invalid_config`, with the way to fix it, when the model cannot be used. */
export async function openModel(choice: ModelChoice, config: UserConfig, services: Services): Promise<Model> {
  const ref = choice.model?.trim() ?? defaultModel(config, services);
  if (ref === undefined) throw noModelError();
  const { provider: name, id } = checkedRef(ref);
  if (name === REPLAY) return (await import("./replay.ts")).replayModel(realPath(id, choice.workingDirectory));

  const provider = findProvider(name, config, services.env);
  const { account, apiKey, advice } = chooseAccount(provider, choice.account, services);
  const facts = factsOf(provider, id, config);
  const { contextWindow, maxOutput, overflowAdvice } = await sizesOf(provider, id, facts, apiKey);
  const fastMode = fastModeOf(provider, id);

  const target: Target = {
    provider: name,
    id,
    api: provider.api,
    baseUrl: provider.baseUrl,
    apiKey,
    isMaker: provider.makes?.includes(provider.api) ?? false,
    efforts: facts.efforts ?? null,
    thinking: facts.thinking ?? "unknown",
    takesImages: facts.takesImages ?? null,
    fastModeBeta: fastMode?.beta ?? null,
    cost(tokens, servedFast) {
      const times = servedFast ? fastMode?.times : 1;
      return facts.price && times ? costOf(facts.price, tokens) * times : null;
    },
    advice: { auth: advice, overflow: overflowAdvice },
  };
  return {
    ref,
    account,
    contextWindow,
    maxOutput,
    priced: facts.price !== undefined,
    costOf: target.cost,
    unpricedWhenFast: fastMode?.times === undefined,
    editTool: editToolOf(id),
    whyNoFastMode: whyNoFastMode(provider, id),
    stream: (await ADAPTERS[provider.api]()).adapter(target),
  };
}
