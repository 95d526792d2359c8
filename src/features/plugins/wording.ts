/** What is said about plugins, in the terminal and on the command line. */

import type { Result } from "../../runtime/method-table.ts";
import type { Manifest } from "../../runtime/plugins.ts";
import type { PluginRecord } from "./schemas.ts";

export function afterInstall(verb: string, { name, version, parts, unsupported }: PluginRecord): string {
  const runsCode = parts.includes("hooks") || parts.includes("mcp");
  const trust = runsCode ? " Its hooks and servers start only once you have agreed to them: xagent trust" : "";
  const unused = unsupported.length > 0 ? ` xagent does not use its ${unsupported.join(" and ")}.` : "";
  return `${verb} ${name}${version ? ` ${version}` : ""}, with ${parts.join(", ") || "nothing in it"}.${unused}${trust}`;
}

export const afterRemoval = ({ name, keptAt }: Result<"plugins.remove">) =>
  `Removed ${name}.${keptAt ? ` It may be your only copy, so it is kept in ${keptAt}.` : ""}`;

/** The note in `doctor` for a plugin that has some. */
export function unusedParts({ manifest }: { manifest?: Manifest | undefined }) {
  const parts = manifest?.unsupported() ?? [];
  return parts.length > 0 ? { note: `xagent does not use its ${parts.join(" and ")}` } : {};
}
