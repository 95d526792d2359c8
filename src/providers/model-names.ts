/** Finds the `provider/id` that a short name stands for: a bare id, a family such as `sonnet`, or a provider's name. */
import { XagentError } from "../protocol/errors.ts";
import { isReady } from "./accounts.ts";
import { splitRef } from "./built-in.ts";
import { inPriceList, makersId, newestOfFamily } from "./catalogue.ts";
import type { ProviderConfig, ProviderContext } from "./config.ts";
import type { Provider } from "./provider.ts";
import { allProviders, isOfficial } from "./providers.ts";

const FAMILIES = ["opus", "sonnet", "haiku", "fable", "sol", "astra", "terra", "luna"];

/** Throws, with the choices, unless exactly one model of the providers that are set up has that name. */
export async function resolveModel(given: string, config: ProviderConfig, context: ProviderContext): Promise<string> {
  const name = given.trim();
  const { provider, id } = splitRef(name);
  if (provider && id) return name;
  if (!name || name.includes("/")) throw notAModel(name);

  const providers = allProviders(config, context.env);
  const ready = providers.filter((provider) => isReady(provider, context));
  const known = knownMatches(name, ready, config);
  // A hosted service must not get the conversation just because it has a model of the same id as the user's own server.
  const isAlias = known.length > 0 && [...FAMILIES, ...ready.map(({ name }) => name)].includes(name.toLowerCase());
  const served = isAlias ? [] : await servedMatches(name, ready, config, context);
  const [only, ...others] = new Set([...known, ...served]);
  if (only && others.length === 0) return only;
  if (only) {
    throw new XagentError("invalid_config", `"${name}" could be ${[only, ...others].join(" or ")}. Name one of them.`);
  }
  const withoutKey = knownMatches(name, providers, config);
  if (withoutKey.length === 0) throw notAModel(name);
  throw new XagentError(
    "invalid_config",
    `No provider that has a key serves "${name}". Run \`xagent login\` for one of ${withoutKey.join(", ")}.`,
  );
}

/** For showing a name, where no server may be asked and nothing may fail. One that is unclear stays as it is. */
export function expandName(given: string, config: ProviderConfig, context: ProviderContext): string {
  const name = given.trim();
  if (name.includes("/")) return name;
  const ready = allProviders(config, context.env).filter((provider) => isReady(provider, context));
  const [only, another] = knownMatches(name, ready, config);
  return only && !another ? only : name;
}

const notAModel = (name: string) =>
  new XagentError(
    "invalid_config",
    `"${name}" is not a model. Write provider/id, such as anthropic/claude-opus-5-6; \`xagent models\` lists them.`,
  );

/** A whole id comes before one that has the maker in front, or Ollama's tag behind. */
function idsNamed(name: string, ids: string[]): string[] {
  if (ids.includes(name)) return [name];
  return ids.filter(
    (id) =>
      makersId(id)
        .replace(/:latest$/, "")
        .toLowerCase() === name.toLowerCase(),
  );
}

function knownMatches(name: string, providers: Provider[], config: ProviderConfig): string[] {
  const word = name.toLowerCase();
  const configured = [...Object.keys(config.models), config.model ?? ""].map(splitRef);
  function idsOf(provider: Provider): string[] {
    const named = configured.flatMap((ref) => (ref.provider === provider.name ? ref.id : []));
    const listed = idsNamed(name, [...new Set([...Object.keys(provider.models), ...named])]);
    if (listed.length > 0) return listed;
    if (inPriceList(provider, name)) return [name];
    if (word === provider.name && provider.defaultModel) return [provider.defaultModel];
    const newest = FAMILIES.includes(word) && newestOfFamily(provider, word);
    return newest ? [newest] : [];
  }
  return providers.flatMap((provider) => idsOf(provider).map((id) => `${provider.name}/${id}`));
}

/** Asks only the servers that the user has given an address or an entry, and a ChatGPT plan. */
async function servedMatches(name: string, providers: Provider[], config: ProviderConfig, context: ProviderContext) {
  const { listModels } = await import("./server-info.ts");
  const servers = providers.filter(
    (provider) =>
      provider.signIn === "ChatGPT" ||
      (!provider.defaultModel && (!isOfficial(provider) || Object.hasOwn(config.providers, provider.name))),
  );
  const lists = servers.map(async (provider) => {
    const ids = await listModels(provider, context).catch(() => undefined);
    return idsNamed(name, ids ?? []).map((id) => `${provider.name}/${id}`);
  });
  return (await Promise.all(lists)).flat();
}
