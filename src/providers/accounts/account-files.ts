/** accounts.json names the accounts, and secrets.json holds their keys. Each is replaced whole, so reading takes no lock. */
import { join } from "node:path";
import * as z from "zod";
import type { Home } from "../../lib/home.ts";
import { readJsonFile } from "../../lib/json-file.ts";

/** They are listed oldest first, and the oldest of a provider's is its default until another is chosen. */
const Account = z.object({ provider: z.string(), name: z.string(), isDefault: z.boolean().default(false) });
export type Account = z.infer<typeof Account>;

/** The origin is kept beside its key, so that no crash between two writes can pair a key with another host. */
const Secret = z.object({ key: z.string(), origin: z.string() });
export type Secret = z.infer<typeof Secret>;

const Accounts = z.object({ accounts: z.array(Account).default([]) });
const Secrets = z.record(z.string(), Secret);

export const accountsPath = (home: Home) => join(home.accountDir, "accounts.json");
export const secretsPath = (home: Home) => join(home.accountDir, "secrets.json");

/** An account's key in secrets.json. */
export const accountId = ({ provider, name }: Pick<Account, "provider" | "name">) => `${provider}/${name}`;

export const readAccounts = (home: Home) => readJsonFile(accountsPath(home), Accounts).accounts;
export const readSecrets = (home: Home) => readJsonFile(secretsPath(home), Secrets);
