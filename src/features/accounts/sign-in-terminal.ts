/** The part of /login that goes through a browser. */
import type { TerminalContext } from "../../ui/terminal/context.ts";
import { confirm, type ViewerControls } from "../../ui/terminal/page.ts";
import { waitForBrowser } from "../../ui/terminal/sign-in.ts";
import { BACKGROUND_QUESTION, BACKGROUND_USES, describeBackground, describeSignedIn } from "./sign-in-words.ts";

/** Gives what to tell the user, or undefined if they backed out. */
export async function signInWithBrowser(
  context: TerminalContext,
  viewer: ViewerControls,
  { provider, service, name }: { provider: string; service: string; name: string },
) {
  const { client } = context;
  const { signInId, url } = await client.call("accounts.signIn", { provider, name });
  const account = await waitForBrowser(context, viewer, { service, url }, (redirectUrl) =>
    client.call("accounts.finishSignIn", { signInId, redirectUrl }),
  );
  if (!account) return void (await client.call("accounts.cancelSignIn", { signInId }));
  if (!account.signIn) return describeSignedIn(account);

  const allow =
    account.signIn.allowsBackground ||
    (await confirm(viewer, [
      { text: BACKGROUND_QUESTION, tone: "strong" },
      BACKGROUND_USES,
      "Press Enter alone to go on without it.",
    ]));
  await client.call("accounts.allowBackground", { name: account.name, allow });
  return `${describeSignedIn(account)} ${describeBackground(account.name, allow)}`;
}
