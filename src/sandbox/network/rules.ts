/** Which hosts a rule allows. A rule is `host`, `*.domain` or `*`, and the first two may end in `:port`. */
import type { Boundary } from "../../protocol/run-config.ts";
import { repositoryOf } from "../git/workspace.ts";

/** `host` is spelled as a URL's: in lower case and ASCII, an IPv6 address in brackets. It has no final dot. */
export interface Destination {
  host: string;
  port: number;
}

export const ANY_HOST = "*";
export const RULE_FORMS =
  "a host such as example.com, example.com:8443, *.example.com or [fd00::1], with no scheme or path";

const NET = "net:";
const AUTHORITY = /^(\[[\da-f:.]+\]|[\p{L}\p{M}\p{N}_.-]{1,254})(?::(\d{1,5}))?$/iu;
const NAME = /^(?=.{1,253}$)[a-z\d_-]{1,63}(\.[a-z\d_-]{1,63})*$/;

export const isAddress = (host: string) => /^\[|^\d+(\.\d+){3}$/.test(host);

export const bareHost = (host: string) => host.replace(/^\[|\]$/g, "");

/** The one spelling that is shown, matched and dialled: `0x7f.1` comes out as `127.0.0.1`. */
function parseAuthority(text: string): { host: string; port?: number } | undefined {
  const [, typed, digits] = AUTHORITY.exec(text) ?? [];
  const host = typed && URL.parse(`http://${typed}`)?.hostname.replace(/\.$/, "");
  if (!host || !(isAddress(host) || NAME.test(host))) return undefined;
  if (digits === undefined) return { host };
  return Number(digits) >= 1 && Number(digits) <= 65_535 ? { host, port: Number(digits) } : undefined;
}

export function parseDestination(text: string, usualPort?: number): Destination | undefined {
  const { host, port = usualPort } = parseAuthority(text) ?? {};
  return host && port ? { host, port } : undefined;
}

export const destinationOf = ({ host, protocol }: URL) =>
  parseDestination(host, protocol === "https:" || protocol === "wss:" ? 443 : 80);

export const authorityOf = ({ host, port }: Destination) => `${host}:${port}`;

/** The rule in its one spelling, or undefined if `text` is no rule. */
export function exactRule(text: string): string | undefined {
  if (text === ANY_HOST) return text;
  const wildcard = text.startsWith("*.") ? "*." : "";
  const { host, port } = parseAuthority(text.slice(wildcard.length)) ?? {};
  if (!host || (wildcard && isAddress(host))) return undefined;
  return `${wildcard}${host}${port ? `:${port}` : ""}`;
}

/** Whether all that `inner` allows is allowed by `rule`. Both must be exact. */
export function includes(rule: string, inner: string): boolean {
  if (rule === ANY_HOST) return true;
  const [[host = "", port], [innerHost = "", innerPort]] = [rule.split(/:(?=\d+$)/), inner.split(/:(?=\d+$)/)];
  if (port && port !== innerPort) return false;
  return host.startsWith("*.") ? !isAddress(innerHost) && innerHost.endsWith(host.slice(1)) : host === innerHost;
}

export const allows = (rules: string[], destination: Destination) =>
  rules.some((rule) => includes(rule, authorityOf(destination)));

/** What a person is asked to allow. A site moves between the web's two ports, so those are left out. */
export const ruleFor = (destination: Destination) =>
  destination.port === 443 || destination.port === 80 ? destination.host : authorityOf(destination);

export const netGrant = (rule: string) => NET + rule;

export const grantedRule = (name: string) => (name.startsWith(NET) ? name.slice(NET.length) : undefined);

export const grantedRules = (names: string[]) => names.flatMap((name) => grantedRule(name) ?? []);

/** The hosts that were allowed in advance. An older run's stored boundary has no list: it had all hosts or none. */
export const pinnedRules = ({ hosts, network }: Boundary) => hosts ?? (network ? [ANY_HOST] : []);

/** Whether commands have a network, but only some hosts. */
export const isRestricted = (boundary: Boundary) => boundary.network && !pinnedRules(boundary).includes(ANY_HOST);

/** Where the person's remembered approvals of hosts are looked up. */
export interface HostApprovals {
  approvals: { hosts(scope: { session: string; workspace: string }): string[] };
}

/**
 * Read at each connection, so that an approval or a revocation applies at once. A session's approvals count only if
 * `session` is given.
 */
export function allowedRules(store: HostApprovals, boundary: Boundary, session = ""): string[] {
  return [
    ...pinnedRules(boundary),
    ...grantedRules(store.approvals.hosts({ session, workspace: repositoryOf(boundary) })),
  ];
}
