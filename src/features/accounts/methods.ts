import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import {
  type Account,
  accountId,
  changeAccounts,
  readAccounts,
  readSecrets,
  readSignIns,
  storeKey,
} from "../../providers/account-files.ts";
import { accountsOf, COMMAND_ACCOUNT, ENV_ACCOUNT, keyVariableOf, needsKey } from "../../providers/accounts.ts";
import { BUILT_IN, CHATGPT } from "../../providers/built-in.ts";
import { configuredModel, offerDefaultModel } from "../../providers/default-model.ts";
import { usableKey } from "../../providers/keys.ts";
import { checkKey } from "../../providers/probe.ts";
import type { Provider } from "../../providers/provider.ts";
import { allProviders, findProvider, originOf, signInOf } from "../../providers/providers.ts";
import { defineMethod } from "../../runtime/method.ts";
import { AccountName, SignInRecord } from "./schemas.ts";
import { addServer, findServers, NewServer } from "./servers.ts";
import { signInMethods } from "./sign-in-methods.ts";

const AccountRecord = z.object({
  provider: z.string(),
  name: z.string().describe(`"${ENV_ACCOUNT}" for a key in the environment, "${COMMAND_ACCOUNT}" for apiKeyCommand's.`),
  variable: z.string().nullable().describe("The variable or setting that gives the key. Null for a stored account."),
  origin: z.string().nullable().describe("The only host that the key is sent to. Null if the key is missing."),
  signIn: SignInRecord.nullable().describe("For a ChatGPT plan."),
  isDefault: z.boolean().describe("Whether a run that names no account of this provider gets it."),
});

const AccountRef = z.strictObject({ provider: z.string().min(1), name: z.string().min(1) });
type AccountRef = z.infer<typeof AccountRef>;

const ProviderRecord = z.object({
  name: z.string(),
  label: z.string(),
  origin: z.string(),
  needsKey: z.boolean(),
  keysPage: z.string().nullable(),
  signIn: z
    .enum(["ChatGPT", "OpenRouter"])
    .nullable()
    .describe("The service of `accounts.signIn`. ChatGPT takes no key."),
});

const providerRecord = (provider: Provider): z.infer<typeof ProviderRecord> => ({
  name: provider.name,
  label: provider.label,
  origin: originOf(provider.baseUrl),
  needsKey: needsKey(provider),
  keysPage: provider.keysPage ?? null,
  signIn: signInOf(provider) ?? null,
});

export const methods = {
  ...signInMethods,

  "accounts.list": defineMethod({
    description: "Lists the accounts, never their keys, and the providers that one can be added for.",
    params: z.strictObject({}),
    result: z.object({
      accounts: z.array(AccountRecord),
      providers: z.array(ProviderRecord),
      withoutAddress: z
        .array(z.object({ name: z.string(), label: z.string(), example: z.string() }))
        .describe("Built-in providers that need `accounts.addServer` first."),
      defaultModel: z.string().nullable().describe("What a new session gets when it names no model."),
    }),
    handle(_params, { services }) {
      const config = services.userConfig();
      const providers = allProviders(config, services.env);
      const preferred = new Map(providers.map((provider) => [provider.name, accountsOf(provider, services)[0]]));
      const secrets = readSecrets(services.home);

      const notStored = providers.flatMap((provider) => {
        const sources = [
          [COMMAND_ACCOUNT, provider.keyCommand && `providers.${provider.name}.apiKeyCommand`],
          [ENV_ACCOUNT, keyVariableOf(provider, services)],
        ] as const;
        const origin = originOf(provider.baseUrl);
        return sources.flatMap(([name, variable]) =>
          variable ? { provider: provider.name, name, variable, origin, signIn: null } : [],
        );
      });
      const signIns = readSignIns(services.home).accounts;
      const stored = readAccounts(services.home).map(({ provider, name }) => {
        const found = provider === CHATGPT ? signIns.find((signIn) => signIn.name === name) : undefined;
        const signIn = found
          ? { email: found.email, allowsBackground: found.allowsBackground, hasEnded: !found.tokens }
          : null;
        const origin = found ? "https://api.openai.com" : (secrets[accountId({ provider, name })]?.origin ?? null);
        return { provider, name, variable: null, origin, signIn };
      });
      return {
        accounts: [...notStored, ...stored].map((account) => ({
          ...account,
          isDefault: preferred.get(account.provider) === account.name,
        })),
        providers: providers.map(providerRecord),
        withoutAddress: BUILT_IN.flatMap(({ name, label, baseUrl, addresses }) =>
          addresses && !baseUrl && !preferred.has(name) ? { name, label, example: addresses.example } : [],
        ),
        defaultModel: configuredModel(config, services) ?? null,
      };
    },
  }),

  "accounts.add": defineMethod({
    description:
      "Stores a key under a name, in place of any stored under it before. It is only ever sent to the provider's present origin.",
    params: z.strictObject({
      provider: z.string().min(1),
      name: AccountName,
      key: z.string(),
      check: z
        .boolean()
        .default(false)
        .describe("Try the key in one short request. One that is refused is not stored."),
    }),
    result: z.object({
      provider: z.string(),
      name: z.string(),
      origin: z.string(),
      replaced: z.boolean(),
      answered: z.string().nullable().describe("The model that answered the check."),
      problem: z.string().nullable().describe("Why none did, although the key was not refused."),
      notices: z.array(z.string()).describe("What xagent had to assume or change for that model."),
    }),
    async handle(params, { services }) {
      const config = services.userConfig();
      const provider = findProvider(params.provider, config, services.env);
      if (provider.signIn === "ChatGPT")
        throw new XagentError("invalid_request", "chatgpt takes no key. Sign in, or store the key for openai.");
      const key = usableKey(params.key, "The key");
      services.redactor.learn([key]);
      const checked = services.redactor.redactDeep(
        params.check ? await checkKey(provider, key, config, services) : { answered: null, problem: null, notices: [] },
      );
      const added = { provider: provider.name, name: params.name };
      const origin = originOf(provider.baseUrl);

      const replaced = storeKey(services.home, added, { key, origin });
      offerDefaultModel(provider, config, services);
      return { ...added, origin, replaced, ...checked };
    },
  }),

  "accounts.findServers": defineMethod({
    description: "Asks Ollama, LM Studio, llama.cpp and vLLM for their models, at their addresses on loopback.",
    params: z.strictObject({}),
    result: z.object({ running: z.array(z.object({ provider: z.string(), models: z.array(z.string()) })) }),
    handle: async (_params, { services }) => ({ running: await findServers(services) }),
  }),

  "accounts.addServer": defineMethod({
    description: "Adds a provider to config.json, and keeps the file's comments. It never changes one that is there.",
    params: NewServer,
    result: ProviderRecord,
    handle: (params, { services }) => providerRecord(addServer(params, services)),
  }),

  "accounts.remove": defineMethod({
    description:
      "Deletes a stored account and its key, and revokes a ChatGPT sign-in. If it was the default, the provider's oldest other one takes over.",
    params: AccountRef,
    result: z.object({
      revoked: z.boolean().describe("False for a key, which stays valid."),
      problem: z.string().nullable().describe("Why a sign-in could not be revoked. It is deleted all the same."),
    }),
    async handle(params, { services }) {
      const id = accountId(findStored(readAccounts(services.home), params));
      const isSignIn =
        params.provider === CHATGPT && readSignIns(services.home).accounts.some(({ name }) => name === params.name);
      const problem = isSignIn ? await (await import("./chatgpt.ts")).signOut(params.name, services) : undefined;
      changeAccounts(services.home, (state) => {
        state.accounts = state.accounts.filter((account) => accountId(account) !== id);
      });
      return { revoked: isSignIn && !problem, problem: problem ? services.redactor.redact(problem) : null };
    },
  }),

  "accounts.setDefault": defineMethod({
    description:
      "Chooses the stored account for runs that name none, in place of the oldest. A key in the environment still comes first.",
    params: AccountRef,
    result: z.object({}),
    handle(params, { services }) {
      changeAccounts(services.home, ({ accounts }) => {
        const chosen = findStored(accounts, params);
        for (const account of accounts) {
          if (account.provider === chosen.provider) account.isDefault = account === chosen;
        }
      });
      return {};
    },
  }),
};

function findStored(accounts: Account[], { provider, name }: AccountRef): Account {
  const siblings = accounts.filter((account) => account.provider === provider);
  const found = siblings.find((account) => account.name === name);
  if (found) return found;
  const known =
    siblings.length > 0
      ? `Choose from: ${siblings.map((account) => account.name).join(", ")}.`
      : "`xagent login` stores one.";
  throw new XagentError("not_found", `${provider} has no stored account "${name}". ${known}`);
}
