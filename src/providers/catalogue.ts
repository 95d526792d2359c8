/** What is known of a model without asking anyone: the built-in tables, under the overrides of config.json. */
import type { UserConfig } from "../runtime/config.ts";
import type { Model } from "./model.ts";
import type { Facts, Provider } from "./provider.ts";
import { BUILT_IN } from "./providers.ts";

/** A dated snapshot, such as claude-haiku-4-5-20251001 or gpt-5.5-2026-04-23, is the model that it is named for. */
export const undated = (id: string) => id.replace(/-\d{4}-?\d\d-?\d\d$/, "");

const listed = ({ models }: Provider, id: string) => (Object.hasOwn(models, id) ? models[id] : undefined);

/** Gateways put the maker in front, and OpenRouter writes Claude's versions with dots. */
function makersId(id: string): string {
  const name = undated(id.slice(id.lastIndexOf("/") + 1));
  return name.startsWith("claude-") ? name.replaceAll(".", "-") : name;
}

/** A maker's model behind someone else's gateway is the same model, at a price of the gateway's own. */
function resold(id: string): Facts | undefined {
  const makers = BUILT_IN.filter((provider) => provider.makes);
  const facts = makers.map((maker) => listed(maker, makersId(id))).find(Boolean);
  return facts && { ...facts, price: undefined };
}

export function factsOf(provider: Provider, id: string, config: UserConfig): Facts {
  const known = listed(provider, undated(id)) ?? resold(id) ?? {};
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
export const newestOfFamily = (provider: string, family: string) =>
  Object.keys(BUILT_IN.find(({ name }) => name === provider)?.models ?? {}).find((id) => id.includes(`-${family}-`));
