/** What `xagent login` and /login both say about a sign-in. */
import type * as z from "zod";
import type { Result } from "../../runtime/method-table.ts";
import type { SignInRecord } from "./schemas.ts";

export const BACKGROUND_QUESTION = "May xagent use your ChatGPT plan while you are not there?";

export const BACKGROUND_USES =
  "`xagent run`, scripts, evaluations and reflections then count against the plan's limits. Without this, only conversations that you attend use the plan.";

export const describeSignedIn = ({ provider, name, signIn }: Result<"accounts.finishSignIn">) =>
  `Signed in${signIn?.email ? ` as ${signIn.email}` : ""}. It is the ${provider} account "${name}".`;

export const describeSignIn = ({ email, allowsBackground, hasEnded }: z.infer<typeof SignInRecord>) =>
  [email ?? "signed in", hasEnded ? "ended" : !allowsBackground && "attended only"].filter(Boolean).join(", ");

export const describeBackground = (name: string, allow: boolean) =>
  `Unattended runs ${allow ? "may" : "may not"} use this plan. \`xagent login chatgpt --account ${name} --background ${allow ? "no" : "yes"}\` changes that.`;

export function describeRemoved(provider: string, name: string, { revoked, problem }: Result<"accounts.remove">) {
  const whose = `${provider} account "${name}"`;
  if (revoked) return `Signed out of ${whose}, and revoked its tokens.`;
  if (!problem) return `Deleted the key of ${whose}. It stays valid until you revoke it.`;
  return `Deleted the tokens of ${whose}, but could not revoke them: ${problem} Disconnect xagent in ChatGPT's settings.`;
}
