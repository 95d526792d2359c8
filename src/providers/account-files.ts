/** accounts.json names the accounts, and secrets.json holds their keys. Each is replaced whole, so reading takes no lock. */

import { Database } from "bun:sqlite";
import { mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../lib/errors.ts";
import type { Home } from "../lib/home.ts";
import { readJsonFile } from "../lib/json.ts";
import { XagentError } from "../protocol/errors.ts";

/** They are listed oldest first, and the oldest of a provider's is its default until another is chosen. */
const Account = z.object({ provider: z.string(), name: z.string(), isDefault: z.boolean().default(false) });
export type Account = z.infer<typeof Account>;

/** The origin is kept beside its key, so that no crash between two writes can pair a key with another host. */
const StoredKey = z.object({ key: z.string(), origin: z.string() });
type StoredKey = z.infer<typeof StoredKey>;

const Accounts = z.object({ accounts: z.array(Account).default([]) });
const Secrets = z.record(z.string(), StoredKey);

const accountsPath = (home: Home) => join(home.accountDir, "accounts.json");
export const secretsPath = (home: Home) => join(home.accountDir, "secrets.json");

/** An account's key in secrets.json. */
export const accountId = ({ provider, name }: Pick<Account, "provider" | "name">) => `${provider}/${name}`;

export const readAccounts = (home: Home) => readJsonFile(accountsPath(home), Accounts).accounts;
export const readSecrets = (home: Home) => readJsonFile(secretsPath(home), Secrets);

const LOCK_TIMEOUT_MS = 30_000;

interface AccountState {
  accounts: Account[];
  secrets: Record<string, StoredKey>;
}

/** Reads both files, lets `change` edit what they hold, and writes both, all under one lock. */
export function changeAccounts<T>(home: Home, change: (state: AccountState) => T): T {
  try {
    mkdirSync(home.accountDir, { recursive: true, mode: 0o700 });
    // SQLite is only the portable way to take a lock that the kernel lets go of, however the process ends.
    using lock = new Database(join(home.accountDir, "accounts.lock"));
    lock.run(`PRAGMA busy_timeout = ${LOCK_TIMEOUT_MS}; PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE`);

    const state = { accounts: readAccounts(home), secrets: readSecrets(home) };
    const result = change(state);
    const ids = new Set(state.accounts.map(accountId));
    // Secrets go first. A crash in between then never leaves a new account without its key, or a removed key on disk.
    replaceFile(secretsPath(home), Object.fromEntries(Object.entries(state.secrets).filter(([id]) => ids.has(id))));
    replaceFile(accountsPath(home), { accounts: state.accounts });
    return result;
  } catch (error) {
    if (error instanceof XagentError) throw error;
    throw new XagentError(
      "storage",
      `Cannot save the accounts in ${home.accountDir} (${messageOf(error)}). Check that it is a writable folder, on a disk with free space.`,
    );
  }
}

/** The lock lets every writer use one draft name, so a killed one leaves no pile of drafts with keys in them. */
function replaceFile(path: string, value: unknown) {
  const draft = `${path}.next`;
  rmSync(draft, { force: true });
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flag: "wx", flush: true });
  renameSync(draft, path);
}
