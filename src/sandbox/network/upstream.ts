/** The person's own proxy, and what else on loopback would carry data further. */
import type { Env } from "../../lib/home.ts";
import { textOf } from "../tools/settings.ts";
import { isThisMachine } from "./local.ts";

export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/** Nothing else listens at this address, so it can be closed to commands whatever port a browser's proxy gets. */
export const BROWSER_PROXY_HOST = process.platform === "linux" ? "127.0.61.80" : "127.0.0.1";

const USUAL_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;
/** DNS over TLS, mDNS and LLMNR. */
const RESOLVER_PORTS = [":853", ":5353", ":5355"];

export const proxyUrl = (value: string) => URL.parse(value.includes("://") ? value : `http://${value}`) ?? undefined;

export const portOf = (proxy: URL) => Number(proxy.port) || (USUAL_PORTS[proxy.protocol] ?? SOCKS_PORT);

/** For `SandboxPolicy.closedAddresses`. */
export function closedAddresses(env: Env, resolvConf = textOf("/etc/resolv.conf")): string[] {
  const values = new Set(PROXY_VARIABLES.flatMap((name) => [env[name], env[name.toLowerCase()]]));
  const proxies = [...values]
    .flatMap((value) => (value && proxyUrl(value)) || [])
    .filter(({ hostname }) => isThisMachine(hostname.toLowerCase().replace(/\.$/, "")));
  // Servers of every kind use 127.0.0.1, and Debian gives 127.0.1.1 to the machine's own name.
  const resolvers = [...resolvConf.matchAll(/^nameserver\s+(127\.[\d.]+)/gm)]
    .map(([, address = ""]) => address)
    .filter((address) => !/^127\.0\.[01]\.1$/.test(address));
  const browser = BROWSER_PROXY_HOST === "127.0.0.1" ? [] : [BROWSER_PROXY_HOST];
  return [...new Set([...proxies.map((proxy) => `:${portOf(proxy)}`), ...resolvers, ...RESOLVER_PORTS, ...browser])];
}
