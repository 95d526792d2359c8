/** Which addresses a fetch may connect to. Nothing here opens a connection. */
import { isPublic, type Resolver } from "../../sandbox/network/addresses.ts";
import { bareHost, isAddress } from "../../sandbox/network/rules.ts";

/** An exception is for a host as the URL names it, so a stranger's name for the same address gains nothing. */
export function isException(url: URL, allowHosts: string[]): boolean {
  return allowHosts.some((entry) => {
    const allowed = new URL(`${url.protocol}//${entry}`);
    return /:\d+$/.test(entry) ? allowed.host === url.host : allowed.hostname === url.hostname;
  });
}

/** The addresses to connect to. One that is not public spoils them all, since any may be the one that answers. */
export async function judgedAddresses(url: URL, allowHosts: string[], resolve: Resolver): Promise<string[]> {
  const addresses = isAddress(url.hostname) ? [bareHost(url.hostname)] : await resolve(url.hostname).catch(() => []);
  if (addresses.length === 0) throw new Error(`The name ${url.hostname} could not be resolved. Check the URL.`);
  if (addresses.every(isPublic) || isException(url, allowHosts)) return addresses;
  throw new Error(
    `${url.host} is not a public address, so it was not fetched. Only the person can make an exception, in web.allowHosts.`,
  );
}
