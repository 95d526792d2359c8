/** What is known of a model without asking anyone: the price list, then the built-in tables, then config.json. */

import type { Usage } from "../protocol/usage.ts";
import { MAKERS } from "./built-in.ts";
import type { ProviderConfig } from "./config.ts";
import type { Model } from "./model.ts";
import { type ListedModel, PRICE_LISTS } from "./price-list.ts";
import type { ModelInfo, Price, Provider } from "./provider.ts";
import { isOfficial } from "./providers.ts";

/** A dated snapshot, such as claude-haiku-4-5-20251001 or gpt-5.5-2026-04-23, is the model that it is named for. */
const undated = (id: string) => id.replace(/-\d{4}-?\d\d-?\d\d$/, "");

const own = <T>(table: Record<string, T>, id: string) => (Object.hasOwn(table, id) ? table[id] : undefined);

/** Gateways put the maker in front, with a slash or on Bedrock a dot. OpenRouter writes Claude's versions with dots. */
export function makersId(id: string): string {
  const name = undated(id.replace(/^.*(\/|\b(anthropic|openai)\.)/, ""));
  return name.startsWith("claude-") ? name.replaceAll(".", "-") : name;
}

/** A maker's model behind someone else's gateway is the same model, at a price of the gateway's own. */
function resold(id: string): ModelInfo {
  const { price: _, ...info } = MAKERS.map((maker) => own(maker.models, makersId(id))).find(Boolean) ?? {};
  return info;
}

const parsedLists = new Map<string, ListedModel[]>();

export function inPriceList({ priceList }: Provider, id: string): ModelInfo | undefined {
  if (!priceList) return undefined;
  const list = parsedLists.getOrInsertComputed(priceList, () => JSON.parse(PRICE_LISTS[priceList] ?? "[]"));
  const find = (name: string) => list.find(({ ids }) => ids.includes(name.toLowerCase()));
  const model = find(id) ?? find(undated(id));
  const today = new Date().toISOString();
  const price = model?.prices.findLast(([from]) => from <= today)?.[1] ?? undefined;
  return model && { contextWindow: model.contextWindow, price };
}

export function modelInfo(provider: Provider, id: string, config: ProviderConfig): ModelInfo {
  const known = { ...inPriceList(provider, id), ...resold(id), ...own(provider.models, undated(id)) };
  // A plan may give a model a smaller window than an API key gets.
  if (provider.signIn === "ChatGPT") known.contextWindow = undefined;
  const { price, ...sizes } = config.models[`${provider.name}/${id}`] ?? {};
  return {
    ...known,
    ...sizes,
    ...(price && {
      price: { ...price, cacheRead: price.cacheRead ?? price.input, cacheWrite: price.cacheWrite ?? price.input },
    }),
  };
}

export const editToolOf = (id: string): Model["editTool"] =>
  /^(gpt-|o\d|codex-)/.test(makersId(id)) ? "apply_patch" : "edit";

/** A provider's table lists its newest models first. */
export const newestOfFamily = ({ models }: Provider, family: string) =>
  Object.keys(models).find((id) => id.split("-").includes(family));

export function costOf(price: Price, tokens: Omit<Usage, "costUsd">): number {
  const { inputTokens, cacheReadTokens, cacheWriteTokens, outputTokens } = tokens;
  const prompt = inputTokens + cacheReadTokens + cacheWriteTokens;
  const times = price.longPrompt && prompt > price.longPrompt.above ? price.longPrompt : { input: 1, output: 1 };
  const input = inputTokens * price.input + cacheReadTokens * price.cacheRead + cacheWriteTokens * price.cacheWrite;
  return (input * times.input + outputTokens * price.output * times.output) / 1_000_000;
}

export const fastModeOf = ({ fastMode }: Provider, id: string) => fastMode && own(fastMode.models, undated(id));

export function whyNoFastMode(provider: Provider, id: string): string | null {
  const { fastMode } = provider;
  if (!fastMode) return `The provider ${provider.name} has no fast mode.`;
  if (!fastModeOf(provider, id)) {
    return `${id} is not known to have fast mode. These are: ${Object.keys(fastMode.models).join(", ")}.`;
  }
  if (fastMode.api !== provider.api)
    return `${id} has fast mode only over the ${fastMode.api} API, not ${provider.api}.`;
  if (!isOfficial(provider)) {
    return `Fast mode works only on ${provider.label}'s official endpoint, not at ${new URL(provider.baseUrl).host}.`;
  }
  return null;
}
