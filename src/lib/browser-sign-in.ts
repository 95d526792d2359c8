/**
 * The wait for a browser that signs in. It comes back to a listener on loopback. If it is on another machine, the user
 * pastes the address that it ended on.
 */
import { CodedError, messageOf } from "./errors.ts";

const TIMEOUT_MINUTES = 10;

export class BrowserSignIn<T> {
  /** The redirect must carry it, as `state` or as the end of its path. */
  readonly state = crypto.randomUUID();
  isSettled = false;
  readonly #outcome = Promise.withResolvers<T>();
  readonly #listener: Bun.Server<undefined>;
  #isRedeeming = false;

  /** `redeem` gets the query of the redirect, once. */
  constructor(
    private readonly redeem: (query: URLSearchParams) => Promise<T>,
    port = 0,
  ) {
    try {
      this.#listener = Bun.serve({ hostname: "127.0.0.1", port, idleTimeout: 0, fetch: ({ url }) => this.#serve(url) });
    } catch (error) {
      throw new CodedError("invalid_request", `Cannot listen for the browser's return: ${messageOf(error)}`);
    }
    const timer = setTimeout(
      () => this.fail(`nobody signed in within ${TIMEOUT_MINUTES} minutes.`),
      TIMEOUT_MINUTES * 60_000,
    );
    const end = () => {
      this.isSettled = true;
      clearTimeout(timer);
      void this.#listener.stop();
    };
    this.#outcome.promise.then(end, end);
  }

  get port() {
    return this.#listener.port;
  }

  /** Takes the address that the browser ended on, if it is given, and waits for the outcome. */
  async finish(redirectUrl?: string): Promise<T> {
    if (redirectUrl !== undefined) this.#accept(redirectUrl);
    return this.#outcome.promise;
  }

  fail(why: string): Error {
    const error = new CodedError("invalid_request", `The sign-in failed: ${why}`);
    this.#outcome.reject(error);
    return error;
  }

  /** Resolves when the port is free. */
  cancel(why = "it was cancelled.") {
    this.fail(why);
    return this.#listener.stop(true);
  }

  /** An address from another sign-in changes nothing, so a stray request cannot end this one. */
  #accept(address: string) {
    const url = URL.parse(address.trim());
    if (!url || (url.searchParams.get("state") ?? url.pathname.split("/").at(-1)) !== this.state)
      throw new CodedError("invalid_request", "That is not the address that this sign-in ends at. Copy all of it.");
    if (this.#isRedeeming || this.isSettled) return;
    this.#isRedeeming = true;
    this.redeem(url.searchParams).then(this.#outcome.resolve, (error) => this.fail(messageOf(error)));
  }

  async #serve(redirectUrl: string): Promise<Response> {
    const headers = { "content-type": "text/plain; charset=utf-8", "x-content-type-options": "nosniff" };
    try {
      await this.finish(redirectUrl);
      return new Response("You are signed in. You can close this page.", { headers });
    } catch {
      return new Response("The sign-in did not succeed. The terminal says why.", { status: 400, headers });
    }
  }
}

/** Throws what the server said, if the redirect brings no authorisation code. */
export function authorizationCodeOf(query: URLSearchParams): string {
  const code = query.get("code");
  if (code) return code;
  throw new Error(query.get("error_description") ?? query.get("error") ?? "no code came back");
}
