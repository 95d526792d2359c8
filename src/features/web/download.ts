/** Requests a URL only from addresses that were checked, at each redirect too, with limits on size and time. */

import { promisify } from "node:util";
import { brotliDecompress, gunzip } from "node:zlib";
import { codeOf, messageOf } from "../../lib/errors.ts";
import { connectionAdvice, isExempt, readAtMost } from "../../lib/network.ts";
import { unlessAborted } from "../../lib/wait.ts";
import { asHost, isPublic, type Resolver } from "../../sandbox/network/addresses.ts";
import { bareHost, isAddress } from "../../sandbox/network/rules.ts";
import { webUrl } from "./url.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

const MAX_BYTES = 5_000_000;

const DECOMPRESSORS = new Map([
  ["gzip", promisify(gunzip)],
  ["br", promisify(brotliDecompress)],
]);
export const ACCEPT_ENCODING = [...DECOMPRESSORS.keys()].join(", ");

const HEADERS = {
  Accept: "text/markdown, text/html;q=0.9, */*;q=0.5",
  "Accept-Encoding": ACCEPT_ENCODING,
  "User-Agent": "Mozilla/5.0 (compatible; xagent)",
};

interface DownloadRules {
  allowHosts: string[];
  resolve: Resolver;
  mayFollow(from: URL, to: URL): Promise<boolean>;
}

/** Where the redirects led. There is no response if the last one was not to be followed. */
export async function download(start: URL, rules: DownloadRules, signal: AbortSignal) {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await request(url, await allowedAddresses(url, rules.allowHosts, rules.resolve), signal);
    const location = response.headers.get("location");
    if (location === null || !REDIRECTS.includes(response.status)) return { url, response };
    await response.body?.cancel();
    const next = redirectTarget(location, url);
    if (!(await rules.mayFollow(url, next))) return { url: next };
    url = next;
  }
  throw new Error(`The page redirects more than ${MAX_REDIRECTS} times. Try another source.`);
}

function redirectTarget(location: string, from: URL): URL {
  try {
    // A header's bytes arrive as Latin-1, and servers send UTF-8 in this one.
    return webUrl(Buffer.from(location, "latin1").toString(), from);
  } catch (error) {
    throw new Error(`The page's redirect was not followed. ${messageOf(error)}`);
  }
}

/** The name goes only into Host and TLS. In the URL it would be resolved again, by Bun or by a proxy. */
async function request(url: URL, addresses: string[], signal: AbortSignal): Promise<Response> {
  const failures = new Set<string>();
  const advice = new Set<string>();
  for (const address of addresses) {
    const host = asHost(address);
    try {
      return await fetch(`${url.protocol}//${host}${url.port && `:${url.port}`}${url.pathname}${url.search}`, {
        headers: { ...HEADERS, Host: url.host },
        tls: isAddress(url.hostname) ? {} : { serverName: url.hostname.replace(/\.$/, "") },
        // Bun matches NO_PROXY against the address alone.
        ...(isExempt(url) && { proxy: false }),
        redirect: "manual",
        decompress: false,
        signal,
      });
    } catch (error) {
      signal.throwIfAborted();
      failures.add(failureCode(error));
      advice.add(connectionAdvice(error, url));
    }
  }
  throw new Error(
    `No connection to ${url.host} could be made (${[...failures].join(", ")}). ${[...advice].join(" ")}`.trim(),
  );
}

/** The code alone, since a message can quote the server's certificate. */
export const failureCode = (error: unknown) => codeOf(error) ?? "no reason was given";

/** An exception is for a host as the URL names it, so another name for the same address is not covered. */
export function isAllowedHost(url: URL, allowHosts: string[]): boolean {
  return allowHosts.some((entry) => {
    const allowed = new URL(`${url.protocol}//${entry}`);
    return /:\d+$/.test(entry) ? allowed.host === url.host : allowed.hostname === url.hostname;
  });
}

/** The addresses to connect to. All must be public, since any of them may be the one that answers. */
export async function allowedAddresses(url: URL, allowHosts: string[], resolve: Resolver): Promise<string[]> {
  const addresses = isAddress(url.hostname) ? [bareHost(url.hostname)] : await resolve(url.hostname).catch(() => []);
  if (addresses.length === 0) throw new Error(`The name ${url.hostname} could not be resolved. Check the URL.`);
  if (addresses.every(isPublic) || isAllowedHost(url, allowHosts)) return addresses;
  throw new Error(
    `${url.host} is not a public address, so it was not fetched. Only the person can make an exception, in web.allowHosts.`,
  );
}

const tooLarge = () => new Error(`The response is larger than ${MAX_BYTES / 1e6} MB. Look for a smaller page.`);

/** Limits the size both as it arrives and as it is decompressed. Bun's own decompression takes no limit. */
export async function readBody(response: Response): Promise<Buffer> {
  const bytes = await readAtMost(response.body, MAX_BYTES).catch(() => {
    throw new Error("The connection broke before the whole response had come. Try again.");
  });
  if (!bytes) throw tooLarge();
  const encoding = response.headers.get("content-encoding")?.toLowerCase() || "identity";
  if (encoding === "identity" || bytes.length === 0) return bytes;
  const decompress = DECOMPRESSORS.get(encoding);
  if (!decompress) throw new Error("The response is compressed in a way that was not asked for. Try another source.");
  return decompress(bytes, { maxOutputLength: MAX_BYTES }).catch((error) => {
    throw error instanceof RangeError ? tooLarge() : new Error(`The response is not valid ${encoding}. Try again.`);
  });
}

/** Gives `work` a signal that aborts when time is up, when the run ends, or once it is done, so nothing is left open. */
export async function withDeadline<T>(
  what: string,
  seconds: number,
  signal: AbortSignal,
  work: (signal: AbortSignal) => Promise<T>,
): Promise<T> {
  signal.throwIfAborted();
  const over = new AbortController();
  const late = new Error(`${what} took more than ${seconds} seconds. Try another source.`);
  const timer = setTimeout(() => over.abort(late), seconds * 1000);
  const either = AbortSignal.any([signal, over.signal]);
  try {
    return await unlessAborted(work(either), either);
  } catch (error) {
    either.throwIfAborted();
    throw error;
  } finally {
    clearTimeout(timer);
    over.abort();
  }
}
