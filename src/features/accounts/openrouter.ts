/** Sign in with OpenRouter: its own form of PKCE, which needs no registered client and gives a lasting API key. */
import { calculatePKCECodeChallenge, generateRandomCodeVerifier } from "oauth4webapi";
import * as z from "zod";
import { authorizationCodeOf, BrowserSignIn } from "../../lib/browser-sign-in.ts";
import { askServer, refusalOf } from "./auth-server.ts";

const ORIGIN = "https://openrouter.ai";

export async function beginSignIn<T>(store: (key: string, origin: string) => T) {
  const verifier = generateRandomCodeVerifier();
  const browser = new BrowserSignIn(async (query) => store(await redeem(authorizationCodeOf(query), verifier), ORIGIN));
  const query = new URLSearchParams({
    // The flow has no `state` parameter, so the path carries it.
    callback_url: `http://localhost:${browser.port}/callback/${browser.state}`,
    code_challenge: await calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  });
  return { browser, url: `${ORIGIN}/auth?${query}` };
}

async function redeem(code: string, verifier: string): Promise<string> {
  const response = await askServer(`${ORIGIN}/api/v1/auth/keys`, {
    method: "POST",
    headers: { "content-type": "application/json" },
    body: JSON.stringify({ code, code_verifier: verifier, code_challenge_method: "S256" }),
  });
  if (!response.ok) throw new Error(`${(await refusalOf(response)).message} Sign in again.`);
  const reply = z.object({ key: z.string() }).safeParse(await response.json().catch(() => undefined));
  if (!reply.success) throw new Error("OpenRouter gave no key. Sign in again.");
  return reply.data.key;
}
