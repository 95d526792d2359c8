/** The part of `xagent login` that goes through a browser. */
import * as clack from "@clack/prompts";
import type { Client } from "../../runtime/client.ts";
import { waitForBrowser } from "../../ui/cli/sign-in.ts";
import { BACKGROUND_QUESTION, BACKGROUND_USES, describeBackground, describeSignedIn } from "./sign-in-words.ts";

interface SignInOptions {
  provider: string;
  service: string;
  name?: string | undefined;
  /** From `--background`. Without it the user is asked, if there is a terminal. */
  background?: boolean | undefined;
  canAsk: boolean;
}

/** Gives the account's name, and the lines that say what was done. */
export async function signIn(
  client: Client,
  { provider, service, name = "default", background, canAsk }: SignInOptions,
) {
  const { accounts } = await client.call("accounts.list", {});
  const existing = accounts.find((account) => account.provider === provider && account.name === name)?.signIn;
  if (background !== undefined && existing && !existing.hasEnded)
    return { name, lines: [await record(client, name, background)] };

  const { signInId, url } = await client.call("accounts.signIn", { provider, name });
  const account = await waitForBrowser(service, url, (redirectUrl) =>
    client.call("accounts.finishSignIn", { signInId, redirectUrl }),
  );
  if (!account.signIn) return { name: account.name, lines: [describeSignedIn(account)] };
  const allow = background ?? (account.signIn.allowsBackground || (canAsk && (await askForConsent())));
  return { name: account.name, lines: [describeSignedIn(account), await record(client, account.name, allow)] };
}

/** The sign-in is already stored, so Ctrl+C here only means no. */
async function askForConsent() {
  clack.log.info(BACKGROUND_USES);
  return (await clack.confirm({ message: BACKGROUND_QUESTION, initialValue: false })) === true;
}

async function record(client: Client, name: string, allow: boolean) {
  await client.call("accounts.allowBackground", { name, allow });
  return describeBackground(name, allow);
}
