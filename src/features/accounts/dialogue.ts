/** `xagent login` in a terminal: which provider, under what name, the key, and the default model. */

import * as clack from "@clack/prompts";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import { EXIT, usageError } from "../../ui/cli/subcommand.ts";
import { plain, plainLine } from "../../ui/plain.ts";
import { signIn } from "./sign-in-cli.ts";
import {
  ANOTHER_SERVER,
  addressQuestion,
  checkModel,
  describeStored,
  type ListedProvider,
  listProviders,
  NAME_QUESTION,
  type Unaddressed,
  verdict,
  whatRunsGet,
} from "./wording.ts";

interface LoginOptions {
  account: string | undefined;
  check: boolean;
  browser: boolean | undefined;
}

/** Gives the exit code. */
export async function loginDialogue(client: Client, named: string | undefined, options: LoginOptions): Promise<number> {
  const { accounts, providers, withoutAddress } = await listProviders(client, named === undefined);
  const choices = [
    ...providers.map((provider) => ({ ...provider, choose: async (): Promise<ListedProvider> => provider })),
    ...withoutAddress.map((provider) => ({
      ...provider,
      about: provider.example,
      choose: () => askForServer(client, provider),
    })),
  ];
  const given = choices.find(({ name }) => name === named);
  if (named !== undefined && !given) {
    throw usageError(`There is no such provider. Choose from ${choices.map(({ name }) => name).join(", ")}.`);
  }
  clack.intro("xagent login");
  try {
    const provider = await (
      given ?? (await askForProvider([...choices, { ...ANOTHER_SERVER, choose: () => askForServer(client) }]))
    ).choose();
    const taken = accounts.flatMap((account) =>
      account.provider === provider.name && !account.variable ? account.name : [],
    );
    const signedIn = await offerSignIn(client, provider, options);
    const stored = signedIn ? { name: signedIn, answered: null } : await askForKey(client, provider, taken, options);
    const model = await askForModel(client, provider);
    const lines = await whatRunsGet(client, provider.name);
    let problem: string | null = null;
    if (options.check && model) {
      if (stored?.answered !== model) clack.log.step(plain(`Trying ${model}…`));
      const checked = await checkModel(client, model, stored);
      problem = checked.problem;
      lines.push(...checked.notices, verdict(model, problem));
    }
    clack.outro(plain(lines.join("\n   ")));
    return problem ? EXIT.failed : 0;
  } catch (error) {
    if (!(error instanceof Cancelled)) throw error;
    clack.cancel("Cancelled.");
    return EXIT.SIGINT;
  }
}

class Cancelled extends Error {}

async function answer<T>(prompt: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const value = await prompt;
  if (clack.isCancel(value)) throw new Cancelled();
  return value;
}

const askForText = async (question: string) =>
  (
    await answer(
      clack.text({ message: plain(question), validate: (text) => (text?.trim() ? undefined : "Type an answer.") }),
    )
  ).trim();

/** Shows an error that another answer could mend, and throws any other. */
function showMistake(error: unknown): XagentError {
  if (!(error instanceof XagentError) || error.code === "storage") throw error;
  clack.log.error(plain(error.message));
  return error;
}

interface Choice {
  label: string;
  about: string;
  choose(): Promise<ListedProvider>;
}

function askForProvider(choices: Choice[]) {
  const options = choices.map((value) => ({ value, label: value.label, hint: value.about }));
  return answer(clack.select<Choice>({ message: "Which provider?", options }));
}

async function askForServer(client: Client, provider?: Unaddressed): Promise<ListedProvider> {
  while (true) {
    const baseUrl = await askForText(addressQuestion(provider));
    const name = provider?.name ?? (await askForText(NAME_QUESTION));
    try {
      const added = await client.call("accounts.addServer", { name, baseUrl });
      clack.log.success(plain(`Added ${added.name} to "providers" in config.json.`));
      return added;
    } catch (error) {
      showMistake(error);
    }
  }
}

/** Gives the name of the account that was signed in, or undefined if a key is to be asked for. */
async function offerSignIn(
  client: Client,
  { name: provider, signIn: service }: ListedProvider,
  { account, browser }: LoginOptions,
) {
  if (!service) return undefined;
  const options = [
    { value: true, label: `Continue with ${service}`, hint: "in a browser" },
    { value: false, label: "Paste a key" },
  ];
  if (!browser && service !== "ChatGPT" && !(await answer(clack.select({ message: "How?", options }))))
    return undefined;
  const { name, lines } = await signIn(client, { provider, service, name: account, canAsk: true });
  clack.log.success(plain(lines.join("\n")));
  return name;
}

async function askForKey(client: Client, provider: ListedProvider, taken: string[], { account, check }: LoginOptions) {
  const askForName = () => askForText(`A name for this account. One of ${taken.join(", ")} has its key replaced.`);
  let name = account ?? (taken.length > 0 ? await askForName() : undefined);
  const hint = provider.needsKey ? provider.keysPage && `from ${provider.keysPage}` : "leave it empty if there is none";

  while (true) {
    const key = await answer(clack.password({ message: `The key for ${provider.origin}${hint ? ` (${hint})` : ""}` }));
    if (!key && !provider.needsKey) return undefined;
    try {
      if (check) clack.log.step("Checking the key… (--no-check skips this)");
      const stored = await client.call("accounts.add", { provider: provider.name, name, key: key ?? "", check });
      clack.log.success(plain([describeStored(stored), ...stored.notices].join("\n")));
      return stored;
    } catch (error) {
      if (showMistake(error).code === "invalid_params") name = await askForName();
    }
  }
}

const TYPE_ONE = { value: "", label: "Another model" };

/** Gives the model of this provider to try: the chosen one, or its first if the default stays with another provider. */
async function askForModel(client: Client, provider: ListedProvider): Promise<string | undefined> {
  const { models, defaultModel, problems } = await client.call("models.list", { provider: provider.name });
  for (const problem of problems) clack.log.warn(plain(problem));
  const refs = new Set([...(defaultModel ? [defaultModel] : []), ...models.map(({ model }) => model)]);
  const options = [...[...refs].map((value) => ({ value, label: plainLine(value, 70) })), TYPE_ONE];
  const chosen =
    refs.size > 0 && (await answer(clack.autocomplete({ message: "The default model", options, maxItems: 10 })));
  const model = chosen || `${provider.name}/${await askForText("The model's id, or on Azure the deployment's name")}`;
  if (model !== defaultModel) {
    const { note } = await client.call("models.setDefault", { model });
    if (note) clack.log.warn(plain(note));
  }
  return model.startsWith(`${provider.name}/`) ? model : models[0]?.model;
}
