/** What `xagent login` and /login both say. */
import { counted } from "../../lib/text.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";

export type ListedProvider = Result<"accounts.list">["providers"][number];
export type Unaddressed = Result<"accounts.list">["withoutAddress"][number];

export const ANOTHER_SERVER = { label: "Another server", about: "any that speaks Chat Completions" };

export const NAME_QUESTION = "A short name for it, such as lab";

export const addressQuestion = (provider?: Unaddressed) =>
  `Its address, such as ${provider?.example ?? "http://127.0.0.1:4000/v1"}`;

/** The providers, with the local servers that are running first. Those are looked for only if `search` is set. */
export async function listProviders(client: Client, search: boolean) {
  const [list, found] = await Promise.all([
    client.call("accounts.list", {}),
    search ? client.call("accounts.findServers", {}) : { running: [] },
  ]);
  const providers = list.providers.map((provider) => {
    const models = found.running.find((server) => server.provider === provider.name)?.models;
    const about = models ? `running at ${provider.origin}, with ${counted(models.length, "model")}` : provider.origin;
    const label = provider.signIn === "ChatGPT" ? "Continue with ChatGPT" : provider.label;
    return { ...provider, label, about, isRunning: models !== undefined };
  });
  return { ...list, providers: providers.toSorted((a, b) => Number(b.isRunning) - Number(a.isRunning)) };
}

export const describeStored = ({ provider, name, origin, replaced }: Result<"accounts.add">) =>
  `${replaced ? "Replaced" : "Stored"} the key of ${provider} account "${name}". It is sent only to ${origin}.`;

export const verdict = (model: string | null, problem: string | null) =>
  problem ? `The check failed. ${problem}` : `Ready: ${model} answered.`;

export type CheckedAccount = Pick<Result<"accounts.add">, "name" | "answered">;

/** Tries the chosen model with the key that was just stored, unless the check of that key already has. */
export async function checkModel(client: Client, model: string, stored: CheckedAccount | undefined) {
  if (stored?.answered === model) return { problem: null, notices: [] };
  return client.call("models.check", { model, account: stored?.name });
}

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
