import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { type Account, accountId, changeAccounts, readAccounts, readSecrets } from "../../providers/account-files.ts";
import { accountsOf, COMMAND_ACCOUNT, ENV_ACCOUNT, keyVariableOf, needsKey } from "../../providers/accounts.ts";
import { BUILT_IN } from "../../providers/built-in.ts";
import { configuredModel, offerDefaultModel } from "../../providers/default-model.ts";
import { usableKey } from "../../providers/keys.ts";
import { checkKey } from "../../providers/probe.ts";
import type { Provider } from "../../providers/provider.ts";
import { allProviders, findProvider, originOf } from "../../providers/providers.ts";
import { defineMethod } from "../../runtime/method.ts";
import { addServer, findServers, NewServer } from "./servers.ts";

const AccountRecord = z.object({
  provider: z.string(),
  name: z.string().describe(`"${ENV_ACCOUNT}" for a key in the environment, "${COMMAND_ACCOUNT}" for apiKeyCommand's.`),
  variable: z.string().nullable().describe("The variable or setting that gives the key. Null for a stored account."),
  origin: z.string().nullable().describe("The only host that the key is sent to. Null if the key is missing."),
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
});

const providerRecord = (provider: Provider): z.infer<typeof ProviderRecord> => ({
  name: provider.name,
  label: provider.label,
  origin: originOf(provider.baseUrl),
  needsKey: needsKey(provider),
  keysPage: provider.keysPage ?? null,
});

export const methods = {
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
          variable ? { provider: provider.name, name, variable, origin } : [],
        );
      });
      const stored = readAccounts(services.home).map(({ provider, name }) => ({
        provider,
        name,
        variable: null,
        origin: secrets[accountId({ provider, name })]?.origin ?? null,
      }));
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
      name: z
        .string()
        .trim()
        .regex(/^[\p{L}\p{N}][\p{L}\p{N}_.@-]{0,63}$/u, "must be one word of at most 64 letters, digits and _.@-")
        .refine(
          (name) => name !== ENV_ACCOUNT,
          `"${ENV_ACCOUNT}" stands for the key in the environment; choose another`,
        )
        .default("default"),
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
      const key = usableKey(params.key, "The key");
      services.redactor.learn([key]);
      const checked = services.redactor.redactDeep(
        params.check ? await checkKey(provider, key, config, services) : { answered: null, problem: null, notices: [] },
      );
      const added = { provider: provider.name, name: params.name };
      const origin = originOf(provider.baseUrl);

      const replaced = changeAccounts(services.home, ({ accounts, secrets }) => {
        const exists = accounts.some((account) => accountId(account) === accountId(added));
        if (!exists) accounts.push({ ...added, isDefault: false });
        secrets[accountId(added)] = { key, origin };
        return exists;
      });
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
      "Deletes a stored account and its key. If it was the default, the provider's oldest other one takes over.",
    params: AccountRef,
    result: z.object({}),
    handle(params, { services }) {
      changeAccounts(services.home, ({ accounts }) =>
        accounts.splice(accounts.indexOf(findStored(accounts, params)), 1),
      );
      return {};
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
