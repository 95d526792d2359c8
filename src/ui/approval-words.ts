/** How an approval is put to the person, so that the terminal and the phone ask the same thing. */

import { exactly } from "../lib/text.ts";
import type { Action, Decision } from "../protocol/decisions.ts";

/** The arguments that a command or an address, with its warnings, already shows. */
const SHOWN_OTHERWISE = ["command", "url", "scope", "grants"];

export function titleOf({ tool, waiting, action }: Decision<"approval">): string {
  const { command, diff, url, effect, hosts } = action;
  const isOutside = effect === "outside";
  if (hosts && command !== undefined)
    return `Let this ${waiting ?? "command"} reach ${hosts.length > 1 ? "these hosts" : "this host"}?`;
  if (command !== undefined) return isOutside ? "Run outside the sandbox?" : "Run this command?";
  if (diff) return isOutside ? "Write outside the workspace?" : "Make this change?";
  return url === undefined ? `Use ${exactly(tool)}?` : "Reach this address?";
}

export const warningsOf = ({ reason, grants = [], hosts = [] }: Action) =>
  [
    hosts.map((host) => `Host: ${host}`),
    reason ?? [],
    grants
      .filter(({ name }) => !hosts.some((host) => name === `net:${host}`))
      .map(({ name, exposes }) => `The ${name} grant exposes: ${exposes}`),
  ].flat();

/** How long a yes to a host can hold, besides once. Either also holds in runs that nobody watches. */
export const HOST_CHOICES = [
  { remember: "workspace", label: "Allow for this project" },
  { remember: "always", label: "Always allow" },
] as const;

/** What the command, the address or the diff leaves unsaid. */
export function detailsOf({ command, url, diff, paths = [], args }: Action): string[] {
  if (diff) return [];
  const isShown = (command ?? url) !== undefined;
  const rest = Object.entries(typeof args === "object" && args !== null ? args : { input: args })
    .filter(([name, value]) => !isShown || !(SHOWN_OTHERWISE.includes(name) || value === false))
    .map(([name, value]) => `${name}: ${typeof value === "string" ? value : JSON.stringify(value, null, 2)}`);
  return [...paths, ...rest];
}

export function rememberedAs({ command, diff, effect, grants = [] }: Action): string {
  if (grants.length > 0) return "this grant";
  if (command !== undefined) return "this command";
  if (diff && effect === "workspace") return "all edits";
  return effect === "network" ? "this host" : "this tool";
}
