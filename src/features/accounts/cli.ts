/** `xagent login` and `xagent logout`. */

import { isatty } from "node:tty";
import * as clack from "@clack/prompts";
import { Option } from "commander";
import { XagentError } from "../../protocol/errors.ts";
import type { Client } from "../../runtime/client.ts";
import type { Result } from "../../runtime/method-table.ts";
import { readStdin } from "../../ui/cli/input.ts";
import { ACCOUNT_STATE, type AddSubcommand, EXIT, subcommand, usageError } from "../../ui/cli/subcommand.ts";
import { table, writeOut } from "../../ui/output.ts";
import { plain, plainLine } from "../../ui/plain.ts";

export const add: AddSubcommand = (program, cli) => {
  addLogin(program, cli);
  addLogout(program, cli);
};

interface LoginFlags {
  account?: string;
  use?: string;
  list?: boolean;
  accountState?: string;
}

const EXAMPLE = 'echo "$KEY" | xagent login anthropic';

const addLogin: AddSubcommand = (program, cli) => {
  program
    .command("login")
    .description("store a provider's key: asked for in a terminal, else read from stdin")
    .argument("[provider]", "a built-in one, such as anthropic or openai, or one from config.json")
    .option("--account <name>", 'a name for this key (default: "default")')
    .addOption(new Option("--use <name>", "make a stored account the provider's default").conflicts("account"))
    .addOption(new Option("--list", "list the accounts").conflicts(["account", "use"]))
    .option(...ACCOUNT_STATE)
    .addHelpText("after", `\nExample:\n  ${EXAMPLE} --account work`)
    .action(async (provider: string | undefined, flags: LoginFlags) => {
      const client = cli.client(flags);
      if (flags.list) return list(client, provider);
      if (flags.use === undefined && isatty(0)) {
        if (!(await loginDialogue(client, provider, flags.account))) cli.exitCode = EXIT.SIGINT;
        return;
      }
      if (provider === undefined) throw usageError(`Name the provider, as in: ${EXAMPLE}`);
      const done =
        flags.use === undefined
          ? await storeFromStdin(client, provider, flags.account)
          : await use(client, provider, flags.use);
      await writeOut(plain(`${[done, ...(await whatRunsGet(client, provider))].join("\n")}\n`));
    });
};

async function storeFromStdin(client: Client, provider: string, name: string | undefined) {
  const key = new TextDecoder().decode(await readStdin());
  if (!key.trim()) throw usageError(`No key came on stdin. Run this in a terminal, or pipe the key in: ${EXAMPLE}`);
  return describeStored(await client.call("accounts.add", { provider, name, key }));
}

async function use(client: Client, provider: string, name: string) {
  await client.call("accounts.setDefault", { provider, name });
  return `${provider}'s default account is now "${name}".`;
}

async function list(client: Client, only: string | undefined) {
  const { accounts } = await client.call("accounts.list", {});
  const rows = accounts
    .filter(({ provider }) => only === undefined || provider === only)
    .map(({ provider, name, variable, origin, isDefault }) => [
      provider,
      name,
      variable ?? "stored",
      origin ?? "its key is missing",
      isDefault ? "in use" : "",
    ]);
  await writeOut(rows.length > 0 ? table(rows) : "There are no accounts. `xagent login` adds one.\n");
}

// `xagent login` in a terminal: which provider, under what name, the key, and the default model.

type ListedProvider = Result<"accounts.list">["providers"][number];

class Cancelled extends Error {}

async function answer<T>(prompt: Promise<T | typeof clack.CANCEL_SYMBOL>): Promise<T> {
  const value = await prompt;
  if (clack.isCancel(value)) throw new Cancelled();
  return value;
}

const describeStored = ({ provider, name, origin, replaced }: Result<"accounts.add">) =>
  `${replaced ? "Replaced" : "Stored"} the key of ${provider} account "${name}". It is sent only to ${origin}.`;

/** Says what will really be used, since a variable or config.json may come before what was just stored. */
async function whatRunsGet(client: Client, provider: string): Promise<string[]> {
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
async function loginDialogue(client: Client, named: string | undefined, name: string | undefined) {
  const { accounts, providers } = await client.call("accounts.list", {});
  const given = providers.find((provider) => provider.name === named);
  if (named !== undefined && !given) {
    throw usageError(`There is no such provider. Choose from ${providers.map((known) => known.name).join(", ")}.`);
  }
  clack.intro("xagent login");
  try {
    const options = providers.map((value) => ({ value, label: value.label, hint: value.origin }));
    const provider = given ?? (await answer(clack.select<ListedProvider>({ message: "Which provider?", options })));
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

async function askForKey(client: Client, provider: ListedProvider, givenName: string | undefined, taken: string[]) {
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

async function askForModel(client: Client, provider: ListedProvider) {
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

interface LogoutFlags {
  account?: string;
  all?: boolean;
  accountState?: string;
}

const addLogout: AddSubcommand = (program, cli) => {
  subcommand(program, "logout", "delete a stored key", "anthropic --account work")
    .argument("[provider]", "whose key")
    .option("--account <name>", "which of its accounts")
    .option("--all", "every account that matches")
    .option(...ACCOUNT_STATE)
    .action(async (only: string | undefined, flags: LogoutFlags) => {
      const client = cli.client(flags);
      const { accounts } = await client.call("accounts.list", {});
      const ofProvider = accounts.filter(({ provider }) => only === undefined || provider === only);
      const matching = ofProvider.filter(({ name, variable }) => !variable && name === (flags.account ?? name));
      const stillSet = ofProvider.flatMap(({ variable }) =>
        variable ? `${variable} is set in the environment, and is used until you unset it.` : [],
      );

      if (matching.length === 0) {
        throw usageError(["No stored account matches. `xagent login --list` shows them.", ...stillSet].join(" "));
      }
      if (matching.length > 1 && !flags.all) {
        const commands = matching.map(({ provider, name }) => `\n  xagent logout ${provider} --account ${name}`);
        throw usageError(`${matching.length} accounts match. Pass --all, or name one:${commands.join("")}`);
      }
      for (const { provider, name } of matching) {
        await client.call("accounts.remove", { provider, name });
        await writeOut(
          plain(`Deleted the key of ${provider} account "${name}". It stays valid until you revoke it.\n`),
        );
      }
      for (const line of stillSet) await writeOut(`${line}\n`);
    });
};
