/** The `net:` grants that a call asks for. */
import { hostOf } from "../../agent/permissions.ts";
import type { Run } from "../../runtime/feature.ts";
import { ANY_HOST, grantedRule, isRestricted, netGrant, parseDestination } from "../../sandbox/network/rules.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import { Registries } from "../../sandbox/registries/hosts.ts";

/** A call that asks for what it has anyway is not held up. One that asks for what cannot work is told so. */
export async function withoutAllowedHosts(grants: string[], command: string, run: Run): Promise<string[]> {
  const { services, config } = run;
  const others = grants.filter((name) => grantedRule(name) === undefined);
  if (!config.sandbox.network)
    throw new Error("sandbox.network is off, and no grant opens it. Go on without the network.");
  if (!isRestricted(config.sandbox)) return others;
  if (grants.includes(netGrant(ANY_HOST))) return [...others, netGrant(ANY_HOST)];
  if (!(await findSandbox(services.env)).holdsNetwork) {
    throw new Error(`The sandbox cannot tell hosts apart on this machine. Use the grant ${netGrant(ANY_HOST)}.`);
  }
  const registries = new Registries(services, config.sandbox, command);
  const needed: string[] = [];
  for (const name of grants.filter(hostOf)) {
    const destination = parseDestination(hostOf(name) ?? "", 443);
    if (!run.approvals.isRemembered(name) && !(destination && (await registries.include(destination))))
      needed.push(name);
  }
  return [...others, ...needed];
}
