/** Which hosts are this machine itself. Nothing here asks DNS. */
import { hostname, networkInterfaces } from "node:os";
import { textOf } from "../tools/settings.ts";
import { bareHost } from "./rules.ts";

export const thisMachine = () => ({ name: hostname().toLowerCase(), hostsFile: textOf("/etc/hosts") });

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
export function isThisMachine(host: string): boolean {
  const machine = thisMachine();
  if (host === machine.name || loopbackAddresses(host, machine).length > 0) return true;
  const own = Object.values(networkInterfaces()).flatMap((card = []) => card.map(({ address }) => address));
  return listedAddresses(host, machine.hostsFile).some((address) => ["0.0.0.0", "::", ...own].includes(address));
}
