import { type AuthProvider, OAuthError, UnauthorizedError } from "@modelcontextprotocol/client";
import type { Services } from "../../runtime/services.ts";
import { readLogin, writeLogin } from "./logins.ts";
import { authorise, oauthProvider } from "./oauth.ts";
import type { HttpSpec } from "./spec.ts";

/** Sends the stored token, and refreshes it when it is refused. It never begins a sign-in: that takes the person. */
export function bearerOf(spec: HttpSpec, services: Services): AuthProvider {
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
      // A refresh token may be good for one use, which another process has just had.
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
