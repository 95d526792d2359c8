/**
 * Prices and windows from @pydantic/genai-prices. The package is a megabyte, so the build runs this file and puts only
 * its result into the executable: see build/price-lists.ts.
 */
import { calcPrice, findProvider, type MatchLogic, type ModelInfo, type ModelPrice } from "@pydantic/genai-prices";
import { BUILT_IN } from "./built-in.ts";
import type { Price } from "./provider.ts";

export interface ListedModel {
  /** In lower case. */
  ids: string[];
  contextWindow?: number | undefined;
  /** Each with the day that it begins, oldest first. */
  prices: [from: string, price: Price | null][];
}

/** These lists also have ids that work only on another endpoint of the same company. */
const USABLE_IDS: Record<string, RegExp> = { google: /^gem/, aws: /^[a-z]+\.[a-z]/ };

/** Each provider's `ListedModel[]`. They are JSON text, so that a launch parses only the one that it uses. */
export const PRICE_LISTS: Record<string, string> = Object.fromEntries(
  BUILT_IN.flatMap(({ priceList }) => (priceList ? [[priceList, JSON.stringify(listOf(priceList))]] : [])),
);

function listOf(providerId: string): ListedModel[] {
  const provider = findProvider({ providerId });
  if (!provider) throw new Error(`The price list has no provider "${providerId}".`);
  // Azure sells OpenAI's models at OpenAI's prices, and its own list leaves most of them out.
  const resold = providerId === "azure" ? (findProvider({ providerId: "openai" })?.models ?? []) : [];
  return [...provider.models, ...resold].flatMap((model) => {
    const means = (id: string) => calcPrice({}, id, { providerId })?.model.id === model.id;
    const ids = idsIn(model.match).filter((id) => means(id) && (USABLE_IDS[providerId]?.test(id) ?? true));
    const prices = pricesOf(model);
    if (ids.length === 0 || model.deprecated || !prices.at(-1)?.[1]) return [];
    return { ids: [...new Set(ids.map((id) => id.toLowerCase()))], contextWindow: windowOf(model), prices };
  });
}

/** The package matches by prefix too, which would give a new model the price of an older one. Only whole ids are taken. */
function idsIn(match: MatchLogic): string[] {
  if ("or" in match) return match.or.flatMap(idsIn);
  if ("and" in match) return match.and.flatMap(idsIn);
  return "regex" in match || "ends_with" in match ? [] : Object.values(match);
}

/** From GPT-5 on, the advertised window includes 128,000 tokens that only the output may use. */
function windowOf({ id, context_window: tokens }: ModelInfo) {
  return tokens && tokens >= 400_000 && /\bgpt-[5-9]/.test(id) ? tokens - 128_000 : tokens;
}

/** A price for peak hours follows the usual one, and so replaces it: a cost limit must not be passed. */
function pricesOf({ prices }: ModelInfo): ListedModel["prices"] {
  let from = "";
  const byDay = (Array.isArray(prices) ? prices : [{ prices }]).map(({ constraint, prices }) => {
    if (constraint?.type === "start_date") from = constraint.start_date;
    return [from, priceOf(prices)] as const;
  });
  return [...new Map(byDay)];
}

/** Null if it is not by the token, or has more tiers than a Price can hold. */
function priceOf(listed: ModelPrice): Price | null {
  const rate = (name: string) => {
    const value = listed[`${name}_mtok`];
    return typeof value === "number" ? { base: value, tiers: [] } : value;
  };
  const [input, output] = [rate("input"), rate("output")];
  if (!input || !output || input.tiers.length > 1) return null;
  const [longInput, longOutput] = [input.tiers[0], output.tiers[0]];
  return {
    input: input.base,
    output: output.base,
    cacheRead: (rate("cache_read") ?? input).base,
    cacheWrite: (rate("cache_write") ?? input).base,
    ...(longInput && {
      longPrompt: {
        above: longInput.start,
        input: longInput.price / input.base,
        output: (longOutput?.price ?? output.base) / output.base,
      },
    }),
  };
}
