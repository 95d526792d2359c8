/** One sign-in: a page for the person's browser, and a listener on loopback for where it sends them back. */
import {
  computeScopeUnion,
  extractWWWAuthenticateParams,
  type OAuthClientProvider,
} from "@modelcontextprotocol/client";
import { messageOf } from "../../lib/errors.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { authorise, boundedFetch, oauthProvider } from "./http.ts";
import { readLogin, writeLogin } from "./logins.ts";
import type { HttpSpec } from "./spec.ts";

const TIMEOUT_MINUTES = 10;
const PROBE_MS = 30_000;
const LOOPBACK = ["127.0.0.1", "localhost", "[::1]"];

/** By id, until the process ends. */
export const signIns = new Map<string, McpSignIn>();

const failed = (why: string) => new XagentError("invalid_request", `The sign-in failed: ${why}`);

export class McpSignIn {
  isSettled = false;
  readonly #state = crypto.randomUUID();
  readonly #outcome = Promise.withResolvers<void>();
  readonly done = this.#outcome.promise;
  readonly #listener: Bun.Server<undefined>;
  readonly #provider: OAuthClientProvider;
  readonly #widerScope: string | undefined;
  #page: URL | undefined;
  #exchange: Promise<void> | undefined;

  constructor(
    private readonly spec: HttpSpec,
    services: Services,
  ) {
    const { callbackPort } = spec.oauth;
    this.#widerScope = readLogin(services, spec.url).widerScope;
    this.#listener = Bun.serve({
      hostname: "127.0.0.1",
      port: callbackPort ?? 0,
      fetch: (request) => this.#serve(request),
    });
    this.#provider = oauthProvider(
      spec,
      { widerScope: this.#widerScope },
      {
        // A client that was registered by hand for another agent has this address.
        redirectUrl: `http://${callbackPort ? "localhost" : "127.0.0.1"}:${this.#listener.port}/callback`,
        state: this.#state,
        onRedirect: (url) => {
          this.#page = url;
        },
        onTokens: (login) =>
          writeLogin(services, spec.url, { ...login, askedScope: this.#page?.searchParams.get("scope") ?? undefined }),
      },
    );
    const timer = setTimeout(
      () => this.fail(`nobody signed in within ${TIMEOUT_MINUTES} minutes.`),
      TIMEOUT_MINUTES * 60_000,
    );
    const end = () => {
      this.isSettled = true;
      clearTimeout(timer);
      void this.#listener.stop();
    };
    this.done.then(end, end);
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
      throw this.fail(
        `${messageOf(error).slice(0, 500)}. If the server takes a key, put that in its "headers". If it needs a registered client, set "oauth": { "clientId": … }.`,
      );
    }
  }

  /** Takes the address that the browser was sent back to. One of another sign-in changes nothing. */
  accept(address: string): Promise<void> {
    const query = URL.parse(address.trim())?.searchParams;
    if (query?.get("state") !== this.#state)
      throw new XagentError("invalid_request", "That is not the address that this sign-in ends at. Copy all of it.");
    this.#exchange ??= this.#redeem(query).then(this.#outcome.resolve, (error) => void this.fail(messageOf(error)));
    return this.done;
  }

  async cancelIfReplacedBy({ url, oauth }: HttpSpec) {
    if (url !== this.spec.url && (!oauth.callbackPort || oauth.callbackPort !== this.spec.oauth.callbackPort)) return;
    this.fail("another sign-in took its place.");
    await this.#listener.stop(true);
  }

  fail(why: string): Error {
    this.#outcome.reject(failed(why));
    return failed(why);
  }

  async #redeem(query: URLSearchParams) {
    const [authorizationCode, iss] = [query.get("code"), query.get("iss")];
    if (!authorizationCode)
      throw new Error(query.get("error_description") ?? query.get("error") ?? "no code came back");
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

  async #serve({ url }: Request): Promise<Response> {
    const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
    try {
      await this.accept(url);
      return new Response("You are signed in. You can close this page.", { headers });
    } catch {
      return new Response("The sign-in did not succeed. The terminal says why.", { status: 400, headers });
    }
  }
}
