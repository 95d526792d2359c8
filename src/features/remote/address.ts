/** Which one address to listen on. Never a public one, and never all of them. */
import ipaddr from "ipaddr.js";
import { XagentError } from "../../protocol/errors.ts";
import type { AddressKind } from "./schemas.ts";

/** As `os.networkInterfaces()` gives them. */
type Interfaces = Record<string, { address: string }[] | undefined>;

export interface BindAddress {
  address: string;
  kind: AddressKind;
}

/** Bridges of containers and virtual machines, and tunnels: a phone on the Wi-Fi is on none of them. */
const NOT_THE_LAN =
  /^(docker|br-|veth|virbr|vmnet|vmenet|vnic|vboxnet|bridge\d|lx[cd]|incus|podman|cni|flannel|cali|cilium|kube|mpqemu|u?tun|tap|wg|ppp|zt|ipsec|lo\d*$)/i;
const WIFI_OR_ETHERNET = /^(en|eth|wl)/;
const TAILSCALE_V6 = "fd7a:115c:a1e0:";

function addressesOf(interfaces: Interfaces) {
  return Object.entries(interfaces).flatMap(([name, addresses = []]) => {
    // Carriers and other VPNs use Tailscale's IPv4 range too, and on macOS every tunnel is named utun.
    const isTailscale =
      name.startsWith("tailscale") || addresses.some(({ address }) => address.startsWith(TAILSCALE_V6));
    return addresses.flatMap(({ address }) => {
      const kind = kindOf(address, isTailscale);
      return kind ? { name, address, kind } : [];
    });
  });
}

function kindOf(address: string, isTailscale: boolean): AddressKind | undefined {
  const range = ipaddr.parse(address).range();
  if (range === "loopback") return "loopback";
  if (isTailscale) return range === "carrierGradeNat" || range === "uniqueLocal" ? "tailscale" : undefined;
  return range === "private" || range === "uniqueLocal" ? "lan" : undefined;
}

const WHY_NONE = {
  tailscale: "This computer has no Tailscale address. Run `tailscale up`, or use the local network.",
  lan: "This computer has no private address on a local network. Join the phone's Wi-Fi, or use Tailscale.",
  either:
    "This computer has neither a Tailscale address nor a private one on a local network, and a public address or a container's bridge is never used. Join the phone's Wi-Fi, or run `tailscale up`.",
};

export function chooseAddress(interfaces: Interfaces, network?: "tailscale" | "lan"): BindAddress {
  const addresses = addressesOf(interfaces).filter(({ address }) => ipaddr.IPv4.isValid(address));
  const lan = addresses.filter(({ kind, name }) => kind === "lan" && !NOT_THE_LAN.test(name));
  const chosen = [
    ...addresses.filter(({ kind }) => kind === "tailscale"),
    ...lan.filter(({ name }) => WIFI_OR_ETHERNET.test(name)),
    ...lan,
  ].find(({ kind }) => !network || kind === network);
  if (!chosen) throw new XagentError("invalid_request", WHY_NONE[network ?? "either"]);
  return { address: chosen.address, kind: chosen.kind };
}

/** For an address that the person named. */
export function checkAddress(interfaces: Interfaces, named: string): BindAddress {
  const text = named.trim().replace(/^localhost$/i, "127.0.0.1");
  const refuse = (why: string) => new XagentError("invalid_params", `Cannot listen on "${text}": ${why}`);
  if (!ipaddr.IPv4.isValidFourPartDecimal(text) && !ipaddr.IPv6.isValid(text))
    throw refuse("it is not an IP address. Name one such as 127.0.0.1, without a port.");

  const address = ipaddr.parse(text).toString();
  if (kindOf(address, false) === "loopback") return { address, kind: "loopback" };
  const own = addressesOf(interfaces).find((own) => own.address === address);
  if (!own) throw refuse("it is not a private, Tailscale or loopback address of this computer. Name one that is.");
  return { address, kind: own.kind };
}
