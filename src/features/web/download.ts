/** Requests a URL from an address that was judged, and from no other, at each step of its redirects. */

import { codeOf, messageOf } from "../../lib/errors.ts";
import { connectionAdvice, isExempt } from "../../lib/network.ts";
import { asHost, type Resolver } from "../../sandbox/network/addresses.ts";
import { isAddress } from "../../sandbox/network/rules.ts";
import { judgedAddresses } from "./addresses.ts";
import { ACCEPT_ENCODING } from "./body.ts";
import { webUrl } from "./url.ts";

const MAX_REDIRECTS = 10;
const REDIRECTS = [301, 302, 303, 307, 308];

const HEADERS = {
  Accept: "text/markdown, text/html;q=0.9, */*;q=0.5",
  "Accept-Encoding": ACCEPT_ENCODING,
  "User-Agent": "Mozilla/5.0 (compatible; xagent)",
};

interface Rules {
  allowHosts: string[];
  resolve: Resolver;
  mayFollow(from: URL, to: URL): Promise<boolean>;
}

/** Where the redirects led. There is no response if the last one was not to be followed. */
export async function download(start: URL, rules: Rules, signal: AbortSignal) {
  let url = start;
  for (let redirects = 0; redirects <= MAX_REDIRECTS; redirects++) {
    const response = await request(url, await judgedAddresses(url, rules.allowHosts, rules.resolve), signal);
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
