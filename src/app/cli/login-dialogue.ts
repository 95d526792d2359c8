/** `xagent login` in a terminal: which provider, under what name, the key, and the default model. */
import * as clack from "@clack/prompts";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { usageError } from "../../ui/cli/subcommand.ts";
import { plain, plainLine } from "../../ui/plain.ts";

type Provider = Result<"accounts.list">["providers"][number];

class Cancelled extends Error {}

async function answer<T>(prompt: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const value = await prompt;
  if (clack.isCancel(value)) throw new Cancelled();
  return value;
}

export const describeStored = ({ provider, name, origin, replaced }: Result<"accounts.add">) =>
  `${replaced ? "Replaced" : "Stored"} the key of ${provider} account "${name}". It is sent only to ${origin}.`;

/** Says what will really be used, since a variable or config.json may come before what was just stored. */
export async function whatRunsGet(client: Client, provider: string): Promise<string[]> {
  const { accounts, defaultModel } = await client.call("accounts.list", {});
  const own = accounts.filter((account) => account.provider === provider);
  const used = own.find((account) => account.isDefault);
  const account = used?.variable
    ? `${used.variable} is set and comes first. Unset it, or pass --account, to use a stored key.`
    : `Runs use the account "${used?.name}". \`xagent login ${provider} --use <name>\` changes that.`;
  const model = defaultModel
    ? `The default model is ${defaultModel}.`
    : "There is no default model yet. Choose one with `xagent models --use <provider/id>`.";
  return own.length > 1 ? [account, model] : [model];
}

/** Returns false if the person cancelled. */
export async function loginDialogue(client: Client, named: string | undefined, name: string | undefined) {
  const { accounts, providers } = await client.call("accounts.list", {});
  const given = providers.find((provider) => provider.name === named);
  if (named !== undefined && !given) {
    throw usageError(`There is no such provider. Choose from ${providers.map((known) => known.name).join(", ")}.`);
  }
  clack.intro("xagent login");
  try {
    const options = providers.map((value) => ({ value, label: value.label, hint: value.origin }));
    const provider = given ?? (await answer(clack.select<Provider>({ message: "Which provider?", options })));
    const taken = accounts.filter((account) => account.provider === provider.name && !account.variable);
    await askForKey(
      client,
      provider,
      name,
      taken.map((account) => account.name),
    );
    await askForModel(client, provider);
    clack.outro(plain((await whatRunsGet(client, provider.name)).join("\n   ")));
    return true;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    clack.cancel("Cancelled.");
    return false;
  }
}

async function askForKey(client: Client, provider: Provider, givenName: string | undefined, taken: string[]) {
  const question = `A name for this account. One of ${taken.join(", ")} has its key replaced.`;
  const askForName = () =>
    answer(clack.text({ message: plain(question), validate: (text) => (text?.trim() ? undefined : "Give a name.") }));
  let name = givenName ?? (taken.length > 0 ? await askForName() : undefined);
  const hint = provider.needsKey ? provider.keysPage && `from ${provider.keysPage}` : "leave it empty if there is none";

  while (true) {
    const key = await answer(clack.password({ message: `The key for ${provider.origin}${hint ? ` (${hint})` : ""}` }));
    if (!key && !provider.needsKey) return;
    try {
      const stored = await client.call("accounts.add", { provider: provider.name, name, key: key ?? "" });
      return clack.log.success(plain(describeStored(stored)));
    } catch (error) {
      if (!(error instanceof XagentError) || error.code === "storage") throw error;
      clack.log.error(plain(error.message));
      if (error.code === "invalid_params") name = await askForName();
    }
  }
}

async function askForModel(client: Client, provider: Provider) {
  const { models, defaultModel, problems } = await client.call("models.list", { provider: provider.name });
  for (const problem of problems) clack.log.warn(plain(problem));
  if (models.length === 0) return;
  const refs = new Set([...(defaultModel ? [defaultModel] : []), ...models.map(({ model }) => model)]);
  const options = [...refs].map((value) => ({ value, label: plainLine(value, 70) }));
  const model = await answer(clack.autocomplete({ message: "The default model", options, maxItems: 10 }));
  if (!model || model === defaultModel) return;
  const stored = await client.call("models.setDefault", { model });
  if (stored.note) clack.log.warn(plain(stored.note));
}
