/** The sign-in to an MCP server: finds its sign-in page, and trades the code that comes back for tokens. */
import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { authorizationCodeOf, BrowserSignIn } from "../../lib/browser-sign-in.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { authorise, boundedFetch, oauthProvider } from "./http.ts";
import { readLogin, writeLogin } from "./logins.ts";
import type { HttpSpec } from "./spec.ts";

const PROBE_MS = 30_000;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/** By id, until the process ends. */
export const signIns = new Map<string, McpSignIn>();

export class McpSignIn {
  readonly browser: BrowserSignIn<void>;
  readonly #provider: OAuthClientProvider;
  readonly #widerScope: string | undefined;
  #page: URL | undefined;

  constructor(
    private readonly spec: HttpSpec,
    services: Services,
  ) {
    const { callbackPort } = spec.oauth;
    this.#widerScope = readLogin(services, spec.url).widerScope;
    this.browser = new BrowserSignIn((query) => this.#redeem(query), callbackPort);
    this.#provider = oauthProvider(
      spec,
      { widerScope: this.#widerScope },
      {
        // A client that was registered by hand for another agent has this address.
        redirectUrl: `http://${callbackPort ? "localhost" : "127.0.0.1"}:${this.browser.port}/callback`,
        state: this.browser.state,
        onRedirect: (url) => {
          this.#page = url;
        },
        onTokens: (login) =>
          writeLogin(services, spec.url, { ...login, askedScope: this.#page?.searchParams.get("scope") ?? undefined }),
      },
    );
  }

  /** Gives the page to open. */
  async begin(): Promise<string> {
    try {
      const { resourceMetadataUrl, scope = "" } = extractWWWAuthenticateParams(await this.#probe());
      const scopes = computeScopeUnion(this.spec.oauth.scopes ?? scope, this.#widerScope);
      await authorise(this.spec, this.#provider, {
        ...(resourceMetadataUrl && { resourceMetadataUrl }),
        ...(scopes && { scope: scopes }),
      });
      // It is handed to the system's opener, which would start a program for another scheme.
      const { protocol, hostname, href } = this.#page ?? new URL("about:blank");
      if (protocol === "https:" || (protocol === "http:" && LOOPBACK.includes(hostname))) return href;
      throw new Error("its sign-in page is not an https address");
    } catch (error) {
      throw this.browser.fail(
        `${messageOf(error).slice(0, 500)}. If the server takes a key, put that in its "headers". If it needs a registered client, set "oauth": { "clientId": … }.`,
      );
    }
  }

  async cancelIfReplacedBy({ url, oauth }: HttpSpec) {
    if (url !== this.spec.url && (!oauth.callbackPort || oauth.callbackPort !== this.spec.oauth.callbackPort)) return;
    await this.browser.cancel("another sign-in took its place.");
  }

  async #redeem(query: URLSearchParams) {
    const [authorizationCode, iss] = [authorizationCodeOf(query), query.get("iss")];
    await authorise(this.spec, this.#provider, { authorizationCode, ...(iss && { iss }) });
  }

  /** The refusal of an empty request names the authorisation server. */
  async #probe(): Promise<Response> {
    const { url, transport, headers } = this.spec;
    const ping = { method: "POST", body: JSON.stringify({ jsonrpc: "2.0", id: 0, method: "ping" }) };
    const response = await boundedFetch()(url, {
      ...(transport === "http" && ping),
      headers: { ...headers, "content-type": "application/json", accept: "application/json, text/event-stream" },
      redirect: "manual",
      signal: AbortSignal.timeout(PROBE_MS),
    });
    await response.body?.cancel();
    return response;
  }
}
