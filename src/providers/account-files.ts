/**
 * accounts.json names the accounts, secrets.json holds their keys, and sign-ins.json holds the sign-ins with ChatGPT.
 * Each is replaced whole, so reading takes no lock.
 */

import { Database } from "bun:sqlite";
import { existsSync, mkdirSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { codeOf, messageOf } from "../lib/errors.ts";
import type { Home } from "../lib/home.ts";
import { readJsonFile } from "../lib/json.ts";
import { XagentError } from "../protocol/errors.ts";
import { CHATGPT } from "./built-in.ts";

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

export function readAccounts(home: Home): Account[] {
  const { accounts } = readJsonFile(accountsPath(home), Accounts);
  const signedIn = readSignIns(home).accounts.map(({ name }) => ({ provider: CHATGPT, name, isDefault: false }));
  // A sign-in is an account whether or not accounts.json lists it, so that signing in is a single write.
  return [...accounts, ...signedIn.filter((one) => !accounts.some((other) => accountId(other) === accountId(one)))];
}

export const readSecrets = (home: Home) => readJsonFile(secretsPath(home), Secrets);

const LOCK_TIMEOUT_MS = 30_000;

interface AccountState {
  accounts: Account[];
  secrets: Record<string, StoredKey>;
}

/** Reads both files, lets `change` edit what they hold, and writes both, all under one lock. */
export function changeAccounts<T>(home: Home, change: (state: AccountState) => T): T {
  try {
    using lock = openLock(home, "accounts.lock");
    lock.run(`PRAGMA busy_timeout = ${LOCK_TIMEOUT_MS}; ${TAKE_LOCK}`);

    const state = { accounts: readAccounts(home), secrets: readSecrets(home) };
    const result = change(state);
    const ids = new Set(state.accounts.map(accountId));
    // Secrets go first. A crash in between then never leaves a new account without its key, or a removed key on disk.
    replaceFile(secretsPath(home), Object.fromEntries(Object.entries(state.secrets).filter(([id]) => ids.has(id))));
    replaceFile(accountsPath(home), { accounts: state.accounts });
    return result;
  } catch (error) {
    throw saveError(home, error);
  }
}

/** In place of any key of that name. True if there was one. */
export const storeKey = (home: Home, account: Pick<Account, "provider" | "name">, secret: StoredKey) =>
  changeAccounts(home, ({ accounts, secrets }) => {
    const exists = accounts.some((other) => accountId(other) === accountId(account));
    if (!exists) accounts.push({ ...account, isDefault: false });
    secrets[accountId(account)] = secret;
    return exists;
  });

// Sign-ins have a file of their own, because version 0.1.0 drops the fields that it does not know from the other two.

const Tokens = z.looseObject({ access: z.string(), refresh: z.string(), refreshAt: z.number(), expiresAt: z.number() });
export type Tokens = z.infer<typeof Tokens>;

const SignIn = z.looseObject({
  name: z.string(),
  clientId: z.string(),
  subject: z.string(),
  email: z.string().nullable(),
  /** The user's consent to runs that nobody attends. */
  allowsBackground: z.boolean(),
  /** Null once the sign-in has ended. */
  tokens: Tokens.nullable(),
  /** The window of each model of the plan, as listed at sign-in. */
  windows: z.record(z.string(), z.number()).optional(),
  endedBecause: z.string().optional(),
});
export type SignIn = z.infer<typeof SignIn>;

const SignIns = z.looseObject({
  /** OpenAI knows this installation by it. */
  hostId: z.string().optional(),
  accounts: z.array(SignIn).default(() => []),
  /** Clients that are registered with OpenAI and are not signed in. The next sign-in of that name uses its client. */
  formerClients: z
    .array(z.object({ name: z.string(), clientId: z.string(), wasDeclined: z.boolean().optional() }))
    .default(() => []),
});
type SignIns = z.infer<typeof SignIns>;

export const signInsPath = (home: Home) => join(home.accountDir, "sign-ins.json");

export const readSignIns = (home: Home) => readJsonFile(signInsPath(home), SignIns);

export const signInTokens = (signIns: SignIn[]) =>
  signIns.flatMap(({ tokens }) => (tokens ? [tokens.access, tokens.refresh] : []));

/** Reads the sign-ins, lets `change` edit them, and saves them. The lock is held while `change` waits for the network. */
export async function changeSignIns<T>(home: Home, change: (stored: SignIns, save: () => void) => T | Promise<T>) {
  try {
    using lock = openLock(home, "sign-ins.lock");
    await waitForLock(lock);
    const path = signInsPath(home);
    if (isWholeDraft(draftOf(path))) renameSync(draftOf(path), path);
    const stored = readSignIns(home);
    const save = () => replaceFile(path, stored);
    const result = await change(stored, save);
    save();
    return result;
  } catch (error) {
    throw saveError(home, error);
  }
}

/** A writer that died before its rename left the only copy of a new refresh token there. */
function isWholeDraft(draft: string): boolean {
  try {
    return existsSync(draft) && readJsonFile(draft, SignIns).hostId !== undefined;
  } catch {
    return false;
  }
}

const TAKE_LOCK = "PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE";

/** SQLite is only the portable way to take a lock that the kernel lets go of, however the process ends. */
function openLock(home: Home, name: string) {
  mkdirSync(home.accountDir, { recursive: true, mode: 0o700 });
  return new Database(join(home.accountDir, name));
}

/** SQLite's own wait would block this process, whose terminal or other runs must go on. */
async function waitForLock(lock: Database) {
  for (const end = performance.now() + LOCK_TIMEOUT_MS; performance.now() < end; await Bun.sleep(20)) {
    try {
      return void lock.run(TAKE_LOCK);
    } catch (error) {
      if (codeOf(error) !== "SQLITE_BUSY") throw error;
    }
  }
  throw new XagentError("provider_failed", "Another xagent is still refreshing a ChatGPT sign-in. Try again shortly.");
}

const saveError = (home: Home, error: unknown) =>
  error instanceof XagentError
    ? error
    : new XagentError(
        "storage",
        `Cannot save the accounts in ${home.accountDir} (${messageOf(error)}). Check that it is a writable folder, on a disk with free space.`,
      );

const draftOf = (path: string) => `${path}.next`;

/** The lock lets every writer use one draft name, so a killed one leaves no pile of drafts with keys in them. */
function replaceFile(path: string, value: unknown) {
  const draft = draftOf(path);
  rmSync(draft, { force: true });
  writeFileSync(draft, `${JSON.stringify(value, null, 2)}\n`, { mode: 0o600, flag: "wx", flush: true });
  renameSync(draft, path);
}
