/** A server over HTTP: the transport, the stored token and its refresh, and a limit on each response. */
import {
  type AuthProvider,
  auth,
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type FetchLike,
  INTERNAL_ERROR,
  InsufficientScopeError,
  isJSONRPCRequest,
  type OAuthClientProvider,
  OAuthError,
  SdkHttpError,
  SSEClientTransport,
  StreamableHTTPClientTransport,
  UnauthorizedError,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { connectionAdvice } from "../../lib/network.ts";
import type { Services } from "../../runtime/services.ts";
import { type McpLogin, readLogin, writeLogin } from "./logins.ts";
import { FLOODED, type HttpSpec, hasOwnKey, MAX_BYTES } from "./spec.ts";

/** The SDK follows a redirect only within the origin, so headers and tokens go nowhere else. */
export function httpTransport(spec: HttpSpec, services: Services, onFault: (why: string) => void) {
  const fetch = boundedFetch(onFault);
  const options = {
    requestInit: { headers: spec.headers },
    fetch,
    ...(!hasOwnKey(spec) && { authProvider: bearerOf(spec, services), fetch: notingScope(fetch, spec, services) }),
  };
  const url = new URL(spec.url);
  return spec.transport === "sse" ? new SSEClientTransport(url, options) : new HttpTransport(url, options);
}

export const isUnauthorised = (error: unknown) =>
  error instanceof UnauthorizedError ||
  error instanceof InsufficientScopeError ||
  (error instanceof SdkHttpError && error.status === 401);

/** Stores the scope that a 403 asks for, so that the next sign-in, in any process, asks for it beside the old ones. */
const notingScope =
  (fetch: FetchLike, { url, transport }: HttpSpec, services: Services): FetchLike =>
  async (to, init) => {
    const response = await fetch(to, init);
    const { error, scope } = extractWWWAuthenticateParams(response);
    if (response.status !== 403 || error !== "insufficient_scope" || !scope) return response;
    const login = readLogin(services, url);
    const widerScope = computeScopeUnion(login.askedScope, login.tokens?.scope, login.widerScope, scope);
    writeLogin(services, url, { ...login, widerScope });
    // The SDK throws this itself only for the newer transport.
    if (transport === "sse") throw new InsufficientScopeError({ requiredScope: scope });
    return response;
  };

/** The SDK leaves a request whose stream has ended to wait for its timeout. It ignores a second answer. */
class HttpTransport extends StreamableHTTPClientTransport {
  override send(...[message, options]: Parameters<StreamableHTTPClientTransport["send"]>) {
    if (!isJSONRPCRequest(message)) return super.send(message, options);
    const error = { code: INTERNAL_ERROR, message: "The connection ended before the answer came." };
    const onRequestStreamEnd = () => {
      options?.onRequestStreamEnd?.();
      this.onmessage?.({ jsonrpc: "2.0", id: message.id, error });
    };
    return super.send(message, { ...options, onRequestStreamEnd });
  }
}

/** Sends the stored token, and refreshes it when it is refused. It never begins a sign-in: that needs the user. */
function bearerOf(spec: HttpSpec, services: Services): AuthProvider {
  const stored = () => readLogin(services, spec.url);
  let refreshing: Promise<void> | undefined;

  async function refresh() {
    const login = stored();
    if (!login.tokens?.refresh_token) throw new UnauthorizedError();
    const provider = oauthProvider(spec, login, {
      redirectUrl: "http://127.0.0.1/unused",
      state: "",
      onRedirect() {
        throw new UnauthorizedError();
      },
      onTokens: (renewed) => writeLogin(services, spec.url, renewed),
    });
    try {
      await authorise(spec, provider);
    } catch (error) {
      // A refresh token may be good for one use, and another process may have just used it.
      if (stored().tokens?.access_token !== login.tokens.access_token) return;
      throw error instanceof OAuthError ? new UnauthorizedError() : error;
    }
  }

  return {
    token: async () => stored().tokens?.access_token,
    onUnauthorized: () =>
      (refreshing ??= refresh().finally(() => {
        refreshing = undefined;
      })),
  };
}

const REQUEST_MS = 30_000;

interface OAuthFlow {
  redirectUrl: string;
  state: string;
  onRedirect(url: URL): void;
  onTokens(login: McpLogin): void;
}

/** The SDK does discovery, registration, PKCE and refreshing. This gives it a place to keep what it learns. */
export function oauthProvider({ oauth }: HttpSpec, login: McpLogin, flow: OAuthFlow): OAuthClientProvider {
  let verifier = "";
  const { clientId, clientSecret, clientMetadataUrl, scopes } = oauth;
  const configured = clientId === undefined ? undefined : { client_id: clientId, client_secret: clientSecret };
  return {
    redirectUrl: flow.redirectUrl,
    sdkLogger: {},
    ...(clientMetadataUrl && { clientMetadataUrl }),
    clientMetadata: {
      client_name: "Xingular Agent",
      redirect_uris: [flow.redirectUrl],
      grant_types: ["authorization_code", "refresh_token"],
      response_types: ["code"],
      token_endpoint_auth_method: clientSecret ? "client_secret_post" : "none",
      scope: scopes,
    },
    state: () => flow.state,
    clientInformation: () => login.client ?? configured,
    saveClientInformation: (client) => void Object.assign(login, { client }),
    discoveryState: () => login.discovery,
    saveDiscoveryState: (discovery) => void Object.assign(login, { discovery }),
    tokens: () => login.tokens,
    saveTokens: (tokens) => flow.onTokens({ ...login, tokens }),
    codeVerifier: () => verifier,
    saveCodeVerifier(value) {
      verifier = value;
    },
    redirectToAuthorization: flow.onRedirect,
  };
}

type Options = Omit<Parameters<typeof auth>[1], "serverUrl" | "fetchFn">;

/** With a fetch of its own, so that the server's headers do not go to the authorisation server. */
export const authorise = ({ url }: HttpSpec, provider: OAuthClientProvider, options: Options = {}) =>
  auth(provider, {
    ...options,
    serverUrl: url,
    fetchFn: (to, init) => boundedFetch()(to, { ...init, signal: AbortSignal.timeout(REQUEST_MS) }),
  });

/** `onFault` hears of a response that is too long. */
export const boundedFetch =
  (onFault: (why: string) => void = () => {}): FetchLike =>
  async (url, init) => {
    // Each request has a time limit of its own, which may be longer than Bun's.
    const response = await fetch(url, { ...init, timeout: false } as RequestInit).catch((error) => {
      const advice = !init?.signal?.aborted && connectionAdvice(error, url);
      // The error keeps its class, by which the SDK tells a failure of the network.
      throw advice ? Object.assign(error, { message: `${messageOf(error)}. ${advice}` }) : error;
    });
    let bytes = 0;
    const counter = new TransformStream<Uint8Array>({
      transform(chunk, controller) {
        bytes += chunk.length;
        if (bytes <= MAX_BYTES) return controller.enqueue(chunk);
        onFault(FLOODED);
        controller.error(new Error(FLOODED));
      },
    });
    return response.body ? new Response(response.body.pipeThrough(counter), response) : response;
  };
