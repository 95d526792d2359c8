/** Which range an address is in, and whether an allowed name may lead there. Nothing here opens a connection. */
import ipaddr from "ipaddr.js";
import { ANY_HOST, allows, type Destination, parseDestination } from "./rules.ts";

export type Resolver = (hostname: string) => Promise<string[]>;

/** `reserved` is all the rest: link-local, multicast, a cloud's metadata service, and what wraps another address. */
type AddressRange = "public" | "private" | "loopback" | "reserved";

const GLOBAL_UNICAST = ipaddr.IPv6.parseCIDR("2000::/3");
/** On a network with only IPv6, every IPv4 host resolves to an address in here that ends with its own. */
const NAT64 = ipaddr.IPv6.parseCIDR("64:ff9b::/96");
/** Set aside for benchmarks and documentation. VPN clients and test networks hand them out. */
const LOCALLY_USED = ["198.18.0.0/15", "192.0.2.0/24", "198.51.100.0/24", "203.0.113.0/24", "2001:db8::/32"];
/** The metadata services that are not link-local: Azure's, Alibaba's, and those of AWS and Google over IPv6. */
const METADATA = ["168.63.129.16/32", "100.100.100.200/32", "fd00:ec2::/32", "fd20:ce::254/128"];
const DNS_PORT = 53;

export function isInRange(address: string, range: string): boolean {
  if (!ipaddr.isValid(address) || !ipaddr.isValidCIDR(range)) return false;
  const [ip, [network, bits]] = [ipaddr.parse(address), ipaddr.parseCIDR(range)];
  return ip.kind() === network.kind() && ip.match(network, bits);
}

export function addressRange(address: string): AddressRange {
  if (!ipaddr.isValid(address) || METADATA.some((range) => isInRange(address, range))) return "reserved";
  const ip = ipaddr.parse(address);
  if (ip instanceof ipaddr.IPv6) {
    if (ip.zoneId) return "reserved";
    if (ip.match(NAT64)) return isPublic(ip.toByteArray().slice(12).join(".")) ? "public" : "reserved";
  }
  const range = ip.range();
  if (range === "loopback") return range;
  if (["private", "carrierGradeNat", "uniqueLocal"].includes(range)) return "private";
  if (LOCALLY_USED.some((range) => isInRange(address, range))) return "private";
  return range === "unicast" && (ip instanceof ipaddr.IPv4 || ip.match(GLOBAL_UNICAST)) ? "public" : "reserved";
}

export const isPublic = (address: string) => addressRange(address) === "public";

export const asHost = (address: string) => (address.includes(":") ? `[${address}]` : address);

/**
 * Whoever owns a name decides where it leads. So it leads into this machine or to a metadata service only if a rule
 * names that address.
 */
export function mayLeadTo(address: string, port: number, rules: string[]): boolean {
  const kind = addressRange(address);
  if (kind === "public" || kind === "private") return true;
  const destination = parseDestination(asHost(address), port);
  const named = rules.filter((rule) => rule !== ANY_HOST);
  return !!destination && allows(named, destination);
}

/** As the supervisor judges a connection to loopback. `closed` is spelled as `SandboxPolicy.closedAddresses`. */
export const isClosed = ({ host, port }: Destination, closed: string[]) =>
  port === DNS_PORT || [host, `:${port}`, `${host}:${port}`].some((spelling) => closed.includes(spelling));

/** IPv4 comes first, because a broken IPv6 route tends to hang where a missing one fails at once. */
export const systemResolver: Resolver = async (hostname) => {
  const found = await Bun.dns.lookup(hostname, { backend: "system", socketType: "tcp" });
  return found.sort((a, b) => a.family - b.family).map(({ address }) => address);
};
