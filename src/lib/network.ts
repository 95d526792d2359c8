/**
 * Helpers for `fetch`. Bun applies the proxy and certificate variables itself: these say which to check when a request
 * fails.
 */
import type { Env } from "./home.ts";

const UNTRUSTED =
  /^(DEPTH_ZERO_SELF_SIGNED_CERT|SELF_SIGNED_CERT_IN_CHAIN|UNABLE_TO_(GET_ISSUER_CERT|VERIFY_LEAF)\w*|CERT_UNTRUSTED|CERT_SIGNATURE_FAILURE)$/;

/** Lower case comes first, as in curl. */
const setVariable = (name: string, env: Env) => [name.toLowerCase(), name].find((spelling) => env[spelling]);

/** The variable that names the proxy for a URL, if one does. */
export const proxyVariable = ({ protocol }: URL, env: Env) =>
  setVariable(protocol === "https:" ? "HTTPS_PROXY" : "HTTP_PROXY", env) ?? setVariable("ALL_PROXY", env);

/** Whether NO_PROXY lists the URL's host, or a domain above it. */
export function isExempt({ hostname, port, protocol }: URL, env: Env = process.env): boolean {
  const host = hostname.replace(/\.$/, "");
  const spellings = [`.${host}`, `.${host}:${port || (protocol === "https:" ? 443 : 80)}`];
  const entries = env[setVariable("NO_PROXY", env) ?? "NO_PROXY"]?.toLowerCase().match(/[^\s,]+/g) ?? [];
  return entries.some(
    (entry) => entry === "*" || spellings.some((spelling) => spelling.endsWith(entry.replace(/^\*?\.?/, "."))),
  );
}

/** As `URL` spells them. A connection to the unspecified address, which OLLAMA_HOST often holds, is local too. */
const LOOPBACK = /^((.+\.)?localhost\.?|127(\.\d+){3}|0\.0\.0\.0|\[::(1|ffff:7f\w\w:\w+)?\])$/;

export const isLoopback = (url: string | URL) => LOOPBACK.test(URL.parse(String(url))?.hostname ?? "");

/** Options for `fetch`. A proxy would be sent the request, and would then look for the server on its own machine. */
export const directIfLoopback = (url: string | URL) => (isLoopback(url) ? ({ proxy: false } as const) : {});

/** Empty if no proxy is on the way. The variable's value is never quoted, since it may hold a password. */
export function proxyAdvice(address: string | URL): string {
  const url = new URL(address);
  const variable = proxyVariable(url, process.env);
  if (!variable || isExempt(url)) return "";
  return `Check the proxy in ${variable}, as http://user:password@host:port, or add ${url.hostname} to NO_PROXY.`;
}

/** Libraries wrap what `fetch` throws. */
const withCauses = (error: unknown): object[] => (error instanceof Error ? [error, ...withCauses(error.cause)] : []);

const isUntrusted = (error: object) => "code" in error && UNTRUSTED.test(String(error.code));

/** Whether only another setting can help, so that trying again cannot. */
export const needsSetting = (error: unknown) =>
  withCauses(error).some(
    (cause) =>
      isUntrusted(cause) ||
      ("status" in cause && cause.status === 407) ||
      ("code" in cause && cause.code === "UnsupportedProxyProtocol"),
  );

/** The next step after a request got no response. Empty if no variable has a bearing. */
export const connectionAdvice = (error: unknown, url: string | URL, aboutProxy = proxyAdvice(url)): string =>
  withCauses(error).some(isUntrusted)
    ? "Its certificate is not trusted. If your organisation signed it, set NODE_EXTRA_CA_CERTS to a PEM file that holds the authority's certificate."
    : aboutProxy;

/** All of a stream, or undefined as soon as it has given more than `maxBytes`. */
export async function readAtMost(
  stream: AsyncIterable<Uint8Array> | null,
  maxBytes: number,
): Promise<Buffer | undefined> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of stream ?? []) {
    size += chunk.length;
    if (size > maxBytes) return undefined;
    chunks.push(chunk);
  }
  return Buffer.concat(chunks);
}
