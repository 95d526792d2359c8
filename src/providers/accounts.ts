/** Which key goes with a request. Only the provider's own variables and accounts are ever looked at. */

import { isFolder } from "../lib/paths.ts";
import { isPlainWord } from "../lib/redaction/patterns.ts";
import { XagentError } from "../protocol/errors.ts";
import { accountId, readAccounts, readSecrets, secretsPath } from "./account-files.ts";
import { CHATGPT } from "./built-in.ts";
import { accessTokenOf, currentSignIn, loginCommand } from "./chatgpt-tokens.ts";
import type { ProviderContext } from "./config.ts";
import { bareKey, usableKey } from "./keys.ts";
import type { ApiKey } from "./model.ts";
import type { Provider } from "./provider.ts";
import { isOfficial, originOf } from "./providers.ts";

/** The name of the account whose key is in the environment. */
export const ENV_ACCOUNT = "env";

/** The name of the account whose key `apiKeyCommand` prints. */
export const COMMAND_ACCOUNT = "command";

export interface ChosenAccount {
  account: string | null;
  apiKey: ApiKey;
  /** What to do if the service refuses it. */
  advice: string;
  /** For a ChatGPT plan. */
  plan?: { windows: Record<string, number>; whyNotUnattended: string | undefined };
}

const fixed = (key: string | null) => () => Promise.resolve(key);

export const keyVariableOf = (provider: Provider, { env }: ProviderContext) =>
  provider.keyVariables.find((name) => bareKey(env[name] ?? "") !== "");

/** The provider's accounts. A run that names none gets the first. */
export function accountsOf(provider: Provider, context: ProviderContext): string[] {
  const { home } = context;
  const borrowed = home.accountDir !== home.stateDir;
  if (borrowed && !isFolder(home.accountDir)) {
    throw new XagentError(
      "invalid_config",
      `--account-state: ${home.accountDir} is not a folder. Name a state folder.`,
    );
  }
  const stored = readAccounts(home)
    .filter((account) => account.provider === provider.name)
    // A server that config.json calls chatgpt has only its own keys.
    .filter((account) => provider.name !== CHATGPT || provider.signIn || accountId(account) in readSecrets(home))
    .sort((a, b) => Number(b.isDefault) - Number(a.isDefault))
    .map(({ name }) => name);
  const fromEnv = keyVariableOf(provider, context) ? [ENV_ACCOUNT] : [];
  const fromCommand = provider.keyCommand ? [COMMAND_ACCOUNT] : [];
  // A flag beats a command in config.json, which beats the environment, which beats a stored default.
  if (borrowed) return [...stored, ...fromCommand, ...fromEnv];
  return [...fromCommand, ...(provider.prefersStoredKey ? [...stored, ...fromEnv] : [...fromEnv, ...stored])];
}

export const needsKey = ({ keyVariables, keyIsOptional, signIn }: Provider) =>
  signIn === "ChatGPT" || (keyVariables.length > 0 && !keyIsOptional);

export const isReady = (provider: Provider, context: ProviderContext) =>
  !needsKey(provider) || accountsOf(provider, context).length > 0;

export function chooseAccount(provider: Provider, asked: string | undefined, context: ProviderContext): ChosenAccount {
  const accounts = accountsOf(provider, context);
  const account = asked ?? accounts[0];
  const login = `\`xagent login ${provider.name}\``;
  const getOne = provider.keyVariables[0] ? `Set ${provider.keyVariables[0]}, or run ${login}.` : `Run ${login}.`;

  if (account === undefined) {
    if (!needsKey(provider)) return { account: null, apiKey: fixed(null), advice: `No key was sent. ${getOne}` };
    const keyless = isOfficial(provider) ? "" : " If the server takes no key, any text will do.";
    throw new XagentError(
      "invalid_config",
      `There is no ${provider.signIn === "ChatGPT" ? "sign-in" : "key"} for ${provider.name}. ${getOne}${keyless}`,
    );
  }
  if (!accounts.includes(account)) {
    const next = accounts.length > 0 ? `Choose from: ${accounts.join(", ")}.` : getOne;
    const what = account === ENV_ACCOUNT ? "key in the environment" : `account "${account}"`;
    throw new XagentError("invalid_config", `${provider.name} has no ${what}. ${next}`);
  }
  const { keyCommand } = provider;
  if (account === COMMAND_ACCOUNT && keyCommand) {
    const setting = `providers.${provider.name}.apiKeyCommand`;
    const apiKey: ApiKey = async (refused) =>
      (await import("./key-command.ts")).keyFromCommand({ text: keyCommand, setting }, context, refused);
    return { account, apiKey, advice: `Check the key that ${setting} prints.` };
  }
  const variable = account === ENV_ACCOUNT && keyVariableOf(provider, context);
  if (!variable)
    return provider.signIn === "ChatGPT" ? planAccount(account, context) : storedAccount(provider, account, context);
  return {
    account,
    apiKey: fixed(usableKey(context.env[variable] ?? "", variable)),
    advice: `Check the key in ${variable}, or unset it and run ${login}.`,
  };
}

function planAccount(name: string, context: ProviderContext): ChosenAccount {
  const { windows = {}, allowsBackground } = currentSignIn(name, context);
  const login = loginCommand(name);
  const refusal = `Unattended runs may not use the ChatGPT plan of the account "${name}" without your consent. To give it, run \`${login} --background yes\`.`;
  return {
    account: name,
    apiKey: accessTokenOf(name, context),
    advice: `Run \`${login}\` to sign in again.`,
    plan: { windows, whyNotUnattended: allowsBackground ? undefined : refusal },
  };
}

function storedAccount(provider: Provider, name: string, { home, redactor }: ProviderContext): ChosenAccount {
  const id = accountId({ provider: provider.name, name });
  const login = `\`xagent login ${provider.name} --account ${name}\``;
  const secret = readSecrets(home)[id];
  if (!secret) throw new XagentError("invalid_config", `${secretsPath(home)} has no key for ${id}. Run ${login}.`);
  // Another process may have stored it since this run's credentials were learnt.
  redactor.learn([bareKey(secret.key)].filter((key) => !isPlainWord(key)));

  const origin = originOf(provider.baseUrl);
  if (secret.origin !== origin) {
    const setting = [
      ...(provider.addressVariables ?? []).map(({ name }) => name),
      `providers.${provider.name}.baseUrl`,
    ].join(" or ");
    throw new XagentError(
      "invalid_config",
      `The key of ${id} was stored for ${secret.origin}, and is not sent to ${origin}. Put ${setting} back, or run ${login} to store a key for the new address.`,
    );
  }
  return {
    account: name,
    apiKey: fixed(usableKey(secret.key, `The key of ${id}`)),
    advice: `Run ${login} with a valid key.`,
  };
}
