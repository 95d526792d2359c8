import * as z from "zod";
import { XagentError } from "../../protocol/errors.ts";
import { type Account, accountId, changeAccounts, readAccounts, readSecrets } from "../../providers/account-files.ts";
import { accountsOf, ENV_ACCOUNT, keyVariableOf } from "../../providers/accounts.ts";
import { configuredModel, offerDefaultModel } from "../../providers/default-model.ts";
import { usableKey } from "../../providers/keys.ts";
import { allProviders, findProvider, originOf } from "../../providers/providers.ts";
import { defineMethod } from "../../runtime/method.ts";

const AccountRecord = z.object({
  provider: z.string(),
  name: z.string().describe(`"${ENV_ACCOUNT}" for a key in the environment.`),
  variable: z.string().nullable().describe("The variable that holds the key. Null for a stored account."),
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

export const methods = {
  "accounts.list": defineMethod({
    description: "Lists the accounts, never their keys, and the providers that one can be added for.",
    params: z.strictObject({}),
    result: z.object({
      accounts: z.array(AccountRecord),
      providers: z.array(ProviderRecord),
      defaultModel: z.string().nullable().describe("What a new session gets when it names no model."),
    }),
    handle(_params, { services }) {
      const config = services.userConfig();
      const providers = allProviders(config, services.env);
      const preferred = new Map(providers.map((provider) => [provider.name, accountsOf(provider, services)[0]]));
      const secrets = readSecrets(services.home);

      const fromEnv = providers.flatMap((provider) => {
        const variable = keyVariableOf(provider, services);
        return variable
          ? { provider: provider.name, name: ENV_ACCOUNT, variable, origin: originOf(provider.baseUrl) }
          : [];
      });
      const stored = readAccounts(services.home).map(({ provider, name }) => ({
        provider,
        name,
        variable: null,
        origin: secrets[accountId({ provider, name })]?.origin ?? null,
      }));
      return {
        accounts: [...fromEnv, ...stored].map((account) => ({
          ...account,
          isDefault: preferred.get(account.provider) === account.name,
        })),
        providers: providers.map(({ name, label, baseUrl, keyVariables, keysPage }) => ({
          name,
          label,
          origin: originOf(baseUrl),
          needsKey: keyVariables.length > 0,
          keysPage: keysPage ?? null,
        })),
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
    }),
    result: z.object({ provider: z.string(), name: z.string(), origin: z.string(), replaced: z.boolean() }),
    handle(params, { services }) {
      const config = services.userConfig();
      const provider = findProvider(params.provider, config, services.env);
      const key = usableKey(params.key, "The key");
      services.redactor.learn([key]);
      const added = { provider: provider.name, name: params.name };
      const origin = originOf(provider.baseUrl);

      const replaced = changeAccounts(services.home, ({ accounts, secrets }) => {
        const exists = accounts.some((account) => accountId(account) === accountId(added));
        if (!exists) accounts.push({ ...added, isDefault: false });
        secrets[accountId(added)] = { key, origin };
        return exists;
      });
      offerDefaultModel(provider, config, services);
      return { ...added, origin, replaced };
    },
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
