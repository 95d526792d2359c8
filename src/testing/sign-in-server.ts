/**
 * Stands in for the sign-in services of OpenAI and OpenRouter, and for their APIs in front of the scripted model. The
 * product has no setting that moves them, so this serves their real names, inside a network namespace with no route out.
 */
import { createHash, generateKeyPairSync, type KeyObject, sign } from "node:crypto";
import * as z from "zod";
import type { App } from "./app.ts";
import { makeCertificate } from "./own-network.ts";

const ISSUER = "https://auth.openai.com";
const RESOURCE = "https://api.openai.com/v1";
const PLAN_SCOPE = "chatgpt.tokens.use.direct";
const SCOPE = `openid profile email offline_access resource.invoke ${PLAN_SCOPE}`;
const NEW_CLIENT = "dynamic_agent_client";

const newKey = () => generateKeyPairSync("rsa", { modulusLength: 2048 });
const KEY = newKey();

/** It looks like no known kind of token, so only knowing it can get it masked. */
const secret = (kind: string) => `${kind}-${crypto.randomUUID()}`;
const challengeOf = (verifier: string) => createHash("sha256").update(verifier).digest("base64url");
const Pkce = { code_challenge: z.string().length(43), code_challenge_method: z.literal("S256") };

const Authorize = z.strictObject({
  ...Pkce,
  client_id: z.string(),
  agent_name_hint: z.literal("xagent").optional(),
  ext_agent_host_id: z.string().regex(/^urn:uuid:[\da-f-]{36}$/),
  response_type: z.literal("code"),
  redirect_uri: z.string().regex(/^http:\/\/127\.0\.0\.1:\d+\/auth\/callback$/),
  scope: z.literal(SCOPE),
  resource: z.literal(RESOURCE),
  state: z.string().min(22),
  nonce: z.string().min(22),
  prompt: z.literal("consent").optional(),
});

const ForApi = { client_id: z.string(), resource: z.literal(RESOURCE) };
const TokenRequest = z.discriminatedUnion("grant_type", [
  z.strictObject({
    ...ForApi,
    grant_type: z.literal("authorization_code"),
    code: z.string(),
    code_verifier: z.string(),
    redirect_uri: z.string(),
  }),
  z.strictObject({ ...ForApi, grant_type: z.literal("refresh_token"), refresh_token: z.string() }),
]);

/** Strict, so that every field that a plan does not take is refused. */
const PlanRequest = z.strictObject({
  model: z.string(),
  stream: z.literal(true),
  store: z.literal(false),
  instructions: z.string(),
  input: z.array(z.looseObject({ type: z.string(), role: z.enum(["user", "assistant"]).optional() })),
  tools: z
    .array(
      z.object({
        type: z.literal("namespace"),
        name: z.string(),
        description: z.string(),
        tools: z.array(z.unknown()),
      }),
    )
    .optional(),
  reasoning: z.unknown().optional(),
  include: z.unknown().optional(),
  prompt_cache_key: z.string().optional(),
});

const MODELS = [
  { slug: "gpt-6-luna", visibility: "list", context_window: 200_000 },
  { slug: "gpt-6.2-sol", visibility: "list", context_window: 272_000 },
  { slug: "internal-review", visibility: "hide", context_window: 100_000 },
];

interface Behaviour {
  user: string;
  /** The user refuses everything, or only the use of the plan. */
  declines?: "all" | "plan";
  /** Put over the ID token's claims. */
  claims?: object;
  signsWithOtherKey?: boolean;
  /** Awaited after a refresh token is spent, and before the answer. */
  beforeRefreshAnswer?: () => Promise<void>;
  /** The token and revocation endpoints answer 503. */
  isDown?: boolean;
}

export function startSignInServer(app: App) {
  if (!process.env.IN_OWN_NETWORK) throw new Error("This server runs only under inOwnNetwork.");
  const certificate = makeCertificate(app);
  const behaviour: Behaviour = { user: "ada" };
  const violations: string[] = [];
  const authorizations: z.infer<typeof Authorize>[] = [];
  const clients = new Set<string>();
  const codes = new Map<string, z.infer<typeof Authorize>>();
  const keyCodes = new Map<string, string>();
  /** One for each sign-in, with every token that it was given. Only the last refresh token works. */
  const grants: { clientId: string; access: string[]; refresh: string[]; isEnded: boolean }[] = [];
  const validAccess = new Set<string>();
  const keys: string[] = [];

  const refuse = (error: string, status = 400) => Response.json({ error }, { status });
  function must(isTrue: unknown, rule: string): asserts isTrue {
    if (!isTrue) throw new Error(rule);
  }

  function authorize(query: URLSearchParams) {
    const request = Authorize.parse(Object.fromEntries(query));
    authorizations.push(request);
    const isNew = request.client_id === NEW_CLIENT;
    must(isNew ? request.agent_name_hint : clients.has(request.client_id), "a new client is named, another is known");
    const back = (fields: Record<string, string>) =>
      Response.redirect(`${request.redirect_uri}?${new URLSearchParams({ ...fields, state: request.state })}`);
    if (behaviour.declines === "all") return back({ error: "access_denied", error_description: "The user declined." });
    const [code, clientId] = [secret("code"), isNew ? secret("client") : request.client_id];
    clients.add(clientId);
    codes.set(code, { ...request, client_id: clientId });
    return back({ code, ...(isNew && { client_id: clientId }) });
  }

  function issue(grant: (typeof grants)[number], nonce?: string) {
    const [access_token, refresh_token] = [secret("access"), secret("refresh")];
    grant.access.push(access_token);
    grant.refresh.push(refresh_token);
    validAccess.add(access_token);
    const { user, claims, declines, signsWithOtherKey } = behaviour;
    const iat = Math.floor(Date.now() / 1000);
    const identity = {
      iss: ISSUER,
      aud: grant.clientId,
      sub: user,
      email: `${user}@example.com`,
      iat,
      exp: iat + 3600,
    };
    const id_token = jwt({ ...identity, nonce, ...claims }, (signsWithOtherKey ? newKey() : KEY).privateKey);
    const scope = declines === "plan" ? SCOPE.replace(` ${PLAN_SCOPE}`, "") : SCOPE;
    return Response.json({ token_type: "Bearer", access_token, refresh_token, id_token, scope, expires_in: 3600 });
  }

  async function token(form: z.infer<typeof TokenRequest>) {
    if (form.grant_type === "authorization_code") {
      const asked = codes.get(form.code);
      must(asked && codes.delete(form.code), "a code is used once");
      must(asked.client_id === form.client_id && asked.redirect_uri === form.redirect_uri, "a code has one client");
      must(asked.code_challenge === challengeOf(form.code_verifier), "the verifier fits the challenge");
      const grant = { clientId: form.client_id, access: [], refresh: [], isEnded: false };
      grants.push(grant);
      return issue(grant, asked.nonce);
    }
    const grant = grants.find(({ refresh }) => refresh.includes(form.refresh_token));
    must(grant?.clientId === form.client_id, "a refresh token has one client");
    if (grant.isEnded) return refuse("invalid_grant");
    grant.isEnded = grant.refresh.at(-1) !== form.refresh_token;
    must(!grant.isEnded, "a refresh token is used once");
    const answer = issue(grant);
    await behaviour.beforeRefreshAnswer?.();
    return answer;
  }

  function revoke(form: Record<string, string>) {
    const grant = grants.find(({ refresh }) => refresh.at(-1) === form.token);
    must(grant && grant.clientId === form.client_id, "the newest refresh token is revoked, by its client");
    grant.isEnded = true;
    return new Response();
  }

  const forward = (path: string, { headers }: Request, body: unknown) =>
    fetch(`${app.model.url}/v1${path}`, {
      method: "POST",
      headers: { authorization: headers.get("authorization") ?? "" },
      body: JSON.stringify(body),
    });

  async function planApi(request: Request, path: string) {
    const bearer = request.headers.get("authorization")?.replace("Bearer ", "") ?? "";
    const grant = grants.find(({ access }) => access.includes(bearer));
    must(grant, "only an access token is sent to the API");
    if (grant.isEnded || !validAccess.has(bearer))
      return Response.json({ error: { code: "token_expired", message: "The token has expired." } }, { status: 401 });
    if (path === "/v1/models") return Response.json({ models: MODELS });
    must(path === "/v1/responses", `a plan has no route ${path}`);

    const body = PlanRequest.parse(await request.json());
    const [space] = body.tools ?? [];
    const calls = body.input.filter(({ type }) => type === "function_call");
    must(!space || calls.every(({ namespace }) => namespace === space.name), "a call is replayed with its namespace");
    const reply = await forward("/responses", request, { ...body, tools: space?.tools });
    const text = (await reply.text()).replaceAll('"type":"function_call",', `$&"namespace":"${space?.name}",`);
    return new Response(text, {
      status: reply.status,
      headers: { "content-type": `${reply.headers.get("content-type")}` },
    });
  }

  async function openRouter(request: Request, { pathname, searchParams }: URL) {
    if (pathname === "/auth") {
      const callback_url = z.string().regex(/^http:\/\/localhost:\d+\/[^?]*$/);
      const asked = z.strictObject({ ...Pkce, callback_url }).parse(Object.fromEntries(searchParams));
      const code = secret("code");
      keyCodes.set(code, asked.code_challenge);
      return Response.redirect(`${asked.callback_url}?code=${code}`);
    }
    if (pathname === "/api/v1/chat/completions") return forward("/chat/completions", request, await request.json());
    if (pathname !== "/api/v1/auth/keys") return refuse("not_found", 404);
    const { code, code_verifier } = z
      .strictObject({ code: z.string(), code_verifier: z.string(), code_challenge_method: z.literal("S256") })
      .parse(await request.json());
    if (keyCodes.get(code) !== challengeOf(code_verifier) || !keyCodes.delete(code))
      return Response.json({ error: { code: 403, message: "Invalid code or code_verifier" } }, { status: 403 });
    keys.push(secret("key"));
    return Response.json({ key: keys.at(-1) });
  }

  async function route(request: Request) {
    const url = new URL(request.url);
    if (url.host === "openrouter.ai") return openRouter(request, url);
    if (url.host === "api.openai.com") return planApi(request, url.pathname);
    if (url.pathname === "/api/accounts/authorize") return authorize(url.searchParams);
    if (url.pathname === "/.well-known/jwks.json")
      return Response.json({ keys: [{ ...KEY.publicKey.export({ format: "jwk" }), kid: "one", alg: "RS256" }] });
    must(request.headers.get("user-agent")?.startsWith("xagent/"), "a client gives its own name");
    if (behaviour.isDown) return refuse("temporarily_unavailable", 503);
    const form = Object.fromEntries(new URLSearchParams(await request.text()));
    if (url.pathname === "/api/accounts/oauth/token") return token(TokenRequest.parse(form));
    must(url.pathname === "/api/accounts/oauth/revoke", `there is no route ${url.pathname}`);
    return revoke(form);
  }

  const server = Bun.serve({
    hostname: "127.0.0.1",
    port: 443,
    tls: certificate.tls,
    idleTimeout: 0,
    fetch: (request) =>
      route(request).catch((error) => {
        violations.push(`${request.url.split("?")[0]}: ${error}`);
        return refuse("invalid_grant");
      }),
  });

  return {
    /** What makes the binary trust this server. */
    env: { NODE_EXTRA_CA_CERTS: certificate.path },
    behaviour,
    authorizations,
    grants,
    keys,
    expireAccessTokens: () => validAccess.clear(),
    /** Opens a sign-in page as the user's browser, and gives the address that it is sent back to. */
    async approve(url: string) {
      const response = await fetch(url, { redirect: "manual", keepalive: false, tls: { ca: certificate.tls.cert } });
      return response.headers.get("location") ?? `refused: ${violations.at(-1)}`;
    },
    /** A request that the real services would have refused fails the test. */
    async [Symbol.asyncDispose]() {
      await server.stop(true);
      if (violations.length > 0) throw new Error(`The sign-in server objected: ${violations.join("\n")}`);
    },
  };
}

function jwt(claims: object, key: KeyObject) {
  const parts = [{ alg: "RS256", kid: "one" }, claims].map((part) =>
    Buffer.from(JSON.stringify(part)).toString("base64url"),
  );
  return [...parts, sign("sha256", Buffer.from(parts.join(".")), key).toString("base64url")].join(".");
}
