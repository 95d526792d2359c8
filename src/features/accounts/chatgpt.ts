/**
 * Sign in with ChatGPT, as OpenAI offers it to open-source and locally hosted apps: signing in, refreshing and revoking.
 * No setting changes these addresses, so a token cannot be sent anywhere else.
 */
import * as oauth from "oauth4webapi";
import * as z from "zod";
import { authorizationCodeOf, BrowserSignIn } from "../../lib/browser-sign-in.ts";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import { changeSignIns, type SignIn, type Tokens } from "../../providers/account-files.ts";
import { loginCommand } from "../../providers/chatgpt-tokens.ts";
import type { ProviderContext } from "../../providers/config.ts";
import { askServer, refusalOf } from "./auth-server.ts";

const ISSUER = "https://auth.openai.com";
const SERVER = {
  issuer: ISSUER,
  authorization_endpoint: `${ISSUER}/api/accounts/authorize`,
  token_endpoint: `${ISSUER}/api/accounts/oauth/token`,
  revocation_endpoint: `${ISSUER}/api/accounts/oauth/revoke`,
  jwks_uri: `${ISSUER}/.well-known/jwks.json`,
};
const RESOURCE = "https://api.openai.com/v1";
const PLAN_SCOPE = "chatgpt.tokens.use.direct";
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`;
/** It asks OpenAI to register a client, whose own id comes back with the redirect. */
const NEW_CLIENT = "dynamic_agent_client";

const VIA = { [oauth.customFetch]: askServer };
const FOR_API = { ...VIA, additionalParameters: { resource: RESOURCE } };

/** The browser is told that it is signed in when the sign-in is stored and `finish` has run. */
export async function beginSignIn<T>(name: string, context: ProviderContext, finish: (signIn: SignIn) => Promise<T>) {
  const { hostId, client, wasDeclined } = await changeSignIns(context.home, (stored) => {
    stored.hostId ??= `urn:uuid:${crypto.randomUUID()}`;
    const former = stored.formerClients.find((client) => client.name === name);
    // It gets one try, since it belongs to one ChatGPT user, and the next to sign in may be another.
    stored.formerClients = stored.formerClients.filter((client) => client !== former);
    const client = former ?? stored.accounts.find((account) => account.name === name);
    return { hostId: stored.hostId, client, wasDeclined: former?.wasDeclined };
  });
  const [verifier, nonce] = [oauth.generateRandomCodeVerifier(), oauth.generateRandomNonce()];
  const browser: BrowserSignIn<T> = new BrowserSignIn((query) =>
    redeem(
      query,
      { name, knownId: client?.clientId, state: browser.state, verifier, nonce, redirectUri },
      context,
    ).then(finish),
  );
  const redirectUri = `http://127.0.0.1:${browser.port}/auth/callback`;
  const query = new URLSearchParams({
    client_id: client?.clientId ?? NEW_CLIENT,
    ...(!client && { agent_name_hint: "xagent" }),
    ...(wasDeclined && { prompt: "consent" }),
    ext_agent_host_id: hostId,
    response_type: "code",
    redirect_uri: redirectUri,
    scope: SCOPE,
    resource: RESOURCE,
    state: browser.state,
    nonce,
    code_challenge: await oauth.calculatePKCECodeChallenge(verifier),
    code_challenge_method: "S256",
  });
  return { browser, url: `${SERVER.authorization_endpoint}?${query}` };
}

type Attempt = Record<"name" | "state" | "verifier" | "nonce" | "redirectUri", string> & {
  knownId: string | undefined;
};

async function redeem(query: URLSearchParams, attempt: Attempt, { home, redactor }: ProviderContext): Promise<SignIn> {
  const { name, knownId, state, verifier, nonce, redirectUri } = attempt;
  authorizationCodeOf(query);
  const clientId = knownId ?? query.get("client_id");
  if (!clientId || clientId === NEW_CLIENT) throw new Error("the redirect has no client_id. Copy all of the address.");
  if ((query.get("client_id") ?? clientId) !== clientId) throw new Error("the redirect is for another client.");

  const client = { client_id: clientId };
  const code = oauth.validateAuthResponse(SERVER, client, query, state);
  const response = await oauth.authorizationCodeGrantRequest(
    SERVER,
    client,
    oauth.None(),
    code,
    redirectUri,
    verifier,
    FOR_API,
  );
  if (!response.ok) throw new Error(`${(await refusalOf(response)).message} Sign in again.`);
  const grant = await oauth.processAuthorizationCodeResponse(SERVER, client, response, { expectedNonce: nonce });
  await oauth.validateApplicationLevelSignature(SERVER, response, VIA);
  const user = z.object({ sub: z.string(), email: z.string().nullish() }).parse(oauth.getValidatedIdTokenClaims(grant));

  if (!grant.scope?.split(" ").includes(PLAN_SCOPE)) {
    await changeSignIns(home, ({ formerClients }) => formerClients.push({ name, clientId, wasDeclined: true }));
    throw new Error(
      "xagent was not allowed to use your ChatGPT plan. Sign in again and allow it, or use an API key: `xagent login openai`.",
    );
  }
  if (!grant.refresh_token) throw new Error("OpenAI gave no refresh token. Sign in again.");
  const tokens = tokensOf(Grant.parse(grant), grant.refresh_token);
  redactor.learn([tokens.access, tokens.refresh]);

  return changeSignIns(home, ({ accounts }) => {
    const old = accounts.find((account) => account.name === name);
    // Consent is a person's, and does not pass to another who signs in under the same name.
    const allowsBackground = old?.subject === user.sub && old.allowsBackground;
    const signIn = { name, clientId, subject: user.sub, email: user.email ?? null, allowsBackground, tokens };
    accounts[old ? accounts.indexOf(old) : accounts.length] = signIn;
    return signIn;
  });
}

const Grant = z.object({
  access_token: z.string().min(1),
  refresh_token: z.string().min(1).nullish(),
  expires_in: z.number().positive().catch(3600),
});

const REFRESH_MARGIN_MS = 300_000;

function tokensOf({ access_token, refresh_token, expires_in }: z.infer<typeof Grant>, oldRefresh: string): Tokens {
  const lifetime = expires_in * 1000;
  const expiresAt = Date.now() + lifetime;
  const refreshAt = expiresAt - Math.min(REFRESH_MARGIN_MS, lifetime / 2);
  return { access: access_token, refresh: refresh_token ?? oldRefresh, expiresAt, refreshAt };
}

/** The codes after which the refresh token can never work again. */
const ENDED = /^(invalid_(grant|client|refresh_token)|token_expired|refresh_token_(expired|invalidated|reused))$/;

/** Only for a connection that is dead. It would otherwise hold the lock for ever. */
const REFRESH_TIMEOUT_MS = 600_000;

/** With `expiresAt`, only if the token that expires then is still the stored one. */
export const refresh = (name: string, expiresAt: number | undefined, { home, redactor }: ProviderContext) =>
  changeSignIns(home, async ({ accounts }, save) => {
    const signIn = accounts.find((account) => account.name === name);
    if (!signIn) throw new XagentError("not_found", `There is no such sign-in. Run \`${loginCommand(name)}\`.`);
    const { tokens, clientId } = signIn;
    if (!tokens || tokens.expiresAt !== (expiresAt ?? tokens.expiresAt)) return;

    // A folder that cannot be written must fail here, before the token is spent.
    save();
    try {
      const response = await oauth.refreshTokenGrantRequest(
        SERVER,
        { client_id: clientId },
        oauth.None(),
        tokens.refresh,
        { ...FOR_API, signal: AbortSignal.timeout(REFRESH_TIMEOUT_MS) },
      );
      if (response.ok) {
        // The library would drop the new tokens over a fault in the ID token, which is not needed here.
        signIn.tokens = tokensOf(Grant.parse(await response.json()), tokens.refresh);
        return redactor.learn([signIn.tokens.access, signIn.tokens.refresh]);
      }
      const { code, message } = await refusalOf(response);
      if (!ENDED.test(code)) throw new Error(`${message} Try again later, or run \`${loginCommand(name)}\`.`);
      signIn.tokens = null;
      signIn.endedBecause = `OpenAI answered ${code}`;
    } catch (error) {
      const cause = redactor.redact(messageOf(error));
      throw new XagentError("provider_failed", `The ChatGPT sign-in "${name}" could not be refreshed. ${cause}`);
    }
  });

/** Deletes the sign-in, and then revokes it. Gives the reason if it could not be revoked. */
export async function signOut(name: string, { home }: ProviderContext): Promise<string | undefined> {
  const signIn = await changeSignIns(home, (stored) => {
    const found = stored.accounts.find((account) => account.name === name);
    stored.accounts = stored.accounts.filter((account) => account !== found);
    if (found) stored.formerClients.push({ name, clientId: found.clientId });
    return found;
  });
  if (!signIn?.tokens) return undefined;
  try {
    const options = { ...VIA, additionalParameters: { token_type_hint: "refresh_token" } };
    const client = { client_id: signIn.clientId };
    const response = await oauth.revocationRequest(SERVER, client, oauth.None(), signIn.tokens.refresh, options);
    return response.ok ? undefined : (await refusalOf(response)).message;
  } catch (error) {
    return messageOf(error);
  }
}
