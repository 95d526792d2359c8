/** What is on this machine: its own names and addresses, and the person's proxy. Nothing here asks DNS. */
import { hostname, networkInterfaces } from "node:os";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { bareHost } from "./rules.ts";

export const thisMachine = () => ({ name: hostname().toLowerCase(), hostsFile: textOrEmpty("/etc/hosts") });

/** `host` itself, which may be an address, and those that the hosts file gives it. */
function listedAddresses(host: string, hostsFile: string): string[] {
  const lines = hostsFile.toLowerCase().includes(host) ? hostsFile.split("\n") : [];
  const listed = lines.flatMap((line) => {
    const [address = "", ...names] = line.replace(/#.*/, "").trim().toLowerCase().split(/\s+/);
    return names.includes(host) ? address : [];
  });
  return [bareHost(host), ...listed];
}

/** The loopback addresses that `host` stands for. */
export function loopbackAddresses(host: string, { name, hostsFile } = thisMachine()): string[] {
  const listed = listedAddresses(host, hostsFile).filter((address) => /^(127(\.\d+){3}|::1)$/.test(address));
  // A name in a domain may be that of a balancer in front of this machine.
  const isOwnName = host === name && listed.length === 0 && /^[^.]+(\.local)?$/.test(name);
  return isOwnName || /(^|\.)localhost$/.test(host) ? ["127.0.0.1", "::1"] : listed;
}

/** Whether a server at `host` may be listening on loopback too. */
function isThisMachine(host: string): boolean {
  const machine = thisMachine();
  if (host === machine.name || loopbackAddresses(host, machine).length > 0) return true;
  const own = Object.values(networkInterfaces()).flatMap((card = []) => card.map(({ address }) => address));
  return listedAddresses(host, machine.hostsFile).some((address) => ["0.0.0.0", "::", ...own].includes(address));
}

export const PROXY_VARIABLES = ["HTTPS_PROXY", "HTTP_PROXY", "ALL_PROXY"];

/** Nothing else listens at this address, so it can be closed to commands whatever port a browser's proxy gets. */
export const BROWSER_PROXY_HOST = process.platform === "linux" ? "127.0.61.80" : "127.0.0.1";

const USUAL_PORTS: Record<string, number> = { "http:": 80, "https:": 443 };
const SOCKS_PORT = 1080;
/** DNS over TLS, mDNS and LLMNR. */
const RESOLVER_PORTS = [":853", ":5353", ":5355"];

export const proxyUrl = (value: string) => URL.parse(value.includes("://") ? value : `http://${value}`) ?? undefined;

export const portOf = (proxy: URL) => Number(proxy.port) || (USUAL_PORTS[proxy.protocol] ?? SOCKS_PORT);

/** The proxies and resolvers on loopback. They are closed to commands, since they carry data to other hosts. */
export function closedAddresses(env: Env, resolvConf = textOrEmpty("/etc/resolv.conf")): string[] {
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
