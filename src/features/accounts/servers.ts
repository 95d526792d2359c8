/** Finds the local servers that are running, and adds another server to config.json. */
import { statSync } from "node:fs";
import { applyEdits, modify } from "jsonc-parser";
import * as z from "zod";
import { makePrivateFolder } from "../../lib/home.ts";
import { checkJson, parseJson, readTextFile, replaceFile } from "../../lib/json.ts";
import { isLoopback } from "../../lib/network.ts";
import { realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import { builtIn } from "../../providers/built-in.ts";
import { isProviderName, providerEntry } from "../../providers/config.ts";
import type { Provider } from "../../providers/provider.ts";
import { allProviders, findProvider, knownProvider } from "../../providers/providers.ts";
import { servedModels } from "../../providers/server-info.ts";
import { configPath, configSchema } from "../../runtime/config.ts";
import type { Services } from "../../runtime/services.ts";

/** No key is sent, since any program may be listening on such a port. */
export async function findServers(services: Services) {
  const local = allProviders(services.userConfig(), services.env).filter(
    ({ isLocal, baseUrl }) => isLocal && isLoopback(baseUrl),
  );
  const answers = local.map(async ({ name, api, baseUrl }) => {
    const served = await servedModels({ api, baseUrl, apiKey: null });
    return served ? [{ provider: name, models: served.map(({ id }) => id) }] : [];
  });
  return (await Promise.all(answers)).flat();
}

export const NewServer = z.strictObject({
  name: z.string().trim().refine(isProviderName, "must be one word of letters, digits, dots and dashes"),
  baseUrl: z.string().trim().pipe(providerEntry().shape.baseUrl.unwrap()).describe("A bare origin gets /v1 added."),
  api: providerEntry().shape.api.describe("By default `chat`, or a built-in provider's own."),
});

export function addServer({ name, baseUrl, api }: z.infer<typeof NewServer>, services: Services): Provider {
  const { home, env, store, features } = services;
  const base = builtIn(name);
  const { pathname, origin, username, password } = new URL(baseUrl);
  if (username || password) throw new XagentError("invalid_params", "Give the address without a user or password.");
  const full = base?.addressVariables?.[0]?.toBaseUrl?.(baseUrl) ?? (pathname === "/" ? `${origin}/v1` : baseUrl);

  // The store's write lock keeps two processes from losing each other's change.
  store.transaction(() => {
    const config = services.userConfig();
    if (Object.hasOwn(config.providers, name) || base?.baseUrl || knownProvider(name, config, env))
      throw new XagentError("invalid_params", `There is already a provider "${name}". Choose another name.`);
    makePrivateFolder(home.dir);
    // It may be a link into the user's dotfiles.
    const path = realPath(configPath(home));
    const text = readTextFile(path);
    const entry = { api: api ?? base?.api ?? "chat", baseUrl: full };
    const formattingOptions = { insertSpaces: true, tabSize: 2, insertFinalNewline: true };
    const changed = applyEdits(text, modify(text, ["providers", name], entry, { formattingOptions }));
    checkJson(parseJson(changed, path), configSchema(features), path);
    replaceFile(path, changed, (statSync(path, { throwIfNoEntry: false })?.mode ?? 0o600) & 0o777);
  });
  return findProvider(name, services.userConfig(), env);
}
