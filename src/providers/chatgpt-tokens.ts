/** The access token for each request on a ChatGPT plan: the stored one, refreshed when it is due or was refused. */
import * as z from "zod";
import type { Home } from "../lib/home.ts";
import { unlessAborted, withinTime } from "../lib/wait.ts";
import { XagentError } from "../protocol/errors.ts";
import { readSignIns, type SignIn, signInTokens, type Tokens } from "./account-files.ts";
import type { ProviderContext } from "./config.ts";
import { type ApiKey, ProviderError } from "./model.ts";

/** Only the wait ends then. The refresh goes on, and the next attempt finds its result. */
const WAIT_MS = 30_000;

export const loginCommand = (name: string) => `xagent login chatgpt --account ${name}`;

/** Read for each request, since another process may have refreshed the tokens, or logged out. */
export function currentSignIn(name: string, { home, redactor }: ProviderContext): SignIn & { tokens: Tokens } {
  const { accounts } = readSignIns(home);
  redactor.learn(signInTokens(accounts));
  const signIn = accounts.find((account) => account.name === name);
  if (signIn?.tokens) return { ...signIn, tokens: signIn.tokens };
  const why = signIn?.endedBecause ?? "it was logged out";
  throw new XagentError(
    "invalid_config",
    `The ChatGPT sign-in "${name}" has ended (${why}). Run \`${loginCommand(name)}\` to sign in again.`,
  );
}

export const accessTokenOf =
  (name: string, context: ProviderContext): ApiKey =>
  async (refused) => {
    const seen = currentSignIn(name, context).tokens;
    if (seen.access !== refused && Date.now() < seen.refreshAt) return seen.access;

    const failure = await refreshOnce(name, seen, context);
    const { access, expiresAt } = currentSignIn(name, context).tokens;
    // A refresh is due before the token expires, so a short outage of the sign-in service stops nothing.
    if (!failure || (access !== refused && Date.now() < expiresAt)) return access;
    throw failure;
  };

/** The refreshes that this process is waiting for. Subagents ask at the same moment, and share one. */
const pending = new Map<string, Promise<Error | undefined>>();

/** Awaited before exit, because a container ends all its processes when the first one exits. */
export const refreshesEnded = async () => void (await Promise.all(pending.values()));

const refreshOnce = (name: string, seen: Tokens, { home, env }: ProviderContext) =>
  pending.getOrInsertComputed(name, () => refreshDetached(name, seen, home, env).finally(() => pending.delete(name)));

const Failure = z.object({ message: z.string(), data: z.object({ code: z.string() }) });

/**
 * A refresh token works once, so a refresh that is cut off loses the sign-in. It runs in a process of its own, which
 * neither Ctrl+C, a closed terminal nor the death of this process reaches. Gives the failure, if there is one.
 */
async function refreshDetached(name: string, { expiresAt }: Tokens, home: Home, env: ProviderContext["env"]) {
  const call = ["rpc", "accounts", "refresh", JSON.stringify({ name, expiresAt }), "--account-state", home.accountDir];
  const child = Bun.spawn([process.execPath, ...call], {
    // The working folder stays, since a variable such as NODE_EXTRA_CA_CERTS may hold a relative path.
    env,
    stdio: ["ignore", "ignore", "pipe"],
    detached: true,
  });
  const ended = Promise.all([child.exited, child.stderr.text()]);
  const [code, stderr] =
    (await withinTime(WAIT_MS, new AbortController().signal, (signal) => unlessAborted(ended, signal))) ?? [];
  if (code === 0) return undefined;

  const line = stderr?.split("\n").findLast((line) => line.startsWith("{"));
  const error = line === undefined ? undefined : Failure.safeParse(Bun.JSONL.parseChunk(line).values[0]).data;
  if (error && error.data.code !== "provider_failed") return new XagentError("invalid_config", error.message);
  const cause = code === undefined ? `had no answer in ${WAIT_MS / 1000} s` : `ended with code ${code}`;
  const message = error?.message ?? `The refresh of the ChatGPT sign-in "${name}" ${cause}. Try again.`;
  return new ProviderError("provider_unreachable", message, { retryable: true });
}
