/** Requests to an authorisation server, with errors that name the cause. */
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { connectionAdvice } from "../../lib/network.ts";
import { cutEnd } from "../../lib/text.ts";
import { version } from "../../lib/version.ts";

const TIMEOUT_MS = 30_000;

interface AuthRequest {
  method: string;
  headers: Record<string, string>;
  body: URLSearchParams | string | undefined;
  signal?: AbortSignal | undefined;
}

export async function askServer(url: string, { method, headers, body, signal }: AuthRequest): Promise<Response> {
  try {
    return await fetch(url, {
      method,
      headers: { ...headers, "user-agent": `xagent/${version}` },
      body,
      // A redirect would hand a code or a token to another host.
      redirect: "manual",
      signal: signal ?? AbortSignal.timeout(TIMEOUT_MS),
      timeout: false,
      // Bun sends a request again if a reused connection breaks, and a code or a refresh token works only once.
      keepalive: false,
    });
  } catch (error) {
    const next = connectionAdvice(error, url) || "Check the network.";
    throw new Error(`Could not reach ${new URL(url).host} (${messageOf(error)}). ${next}`);
  }
}

const text = z.string().optional().catch(undefined);

/** OAuth's own form, or the form of the APIs, which both services also use here. */
const Refusal = z.union([
  z.object({ error: z.string(), error_description: text }).transform((e) => [e.error, e.error_description]),
  z.object({ error: z.object({ code: text, message: text }) }).transform(({ error }) => [error.code, error.message]),
]);

export async function refusalOf(response: Response) {
  const [code = "", words] = Refusal.safeParse(await response.json().catch(() => undefined)).data ?? [];
  const said = cutEnd([code, words].filter(Boolean).join(": "), 300);
  return { code, message: `${new URL(response.url).host} answered ${response.status}${said && ` (${said})`}.` };
}
