/**
 * A run that xagent starts for a purpose of its own: `startRun` with `special` set. Its session is not listed among
 * the person's, recall does not find it, and Full Permission never applies to it.
 */

import { realPath } from "../../lib/paths.ts";
import type { Boundary, RunConfig, RunKind } from "../../protocol/run-config.ts";
import type { Feature } from "../feature.ts";
import type { Tool } from "../tool.ts";

export interface Special {
  kind: Exclude<RunKind, "main">;
  /** Of the tools that any run would have, those to keep. */
  tools?: string[] | undefined;
  /** Of the optional features that any run would have, those to keep. */
  features?: string[] | undefined;
  /** Paths to hide as xagent's own secrets are: no grant or approval uncovers them. */
  hide?: string[] | undefined;
  /**
   * For a trial: where it works. It also loses `sandbox.writable`, which trials would share, and the person's own
   * instructions, skills, profiles and plugins, which another machine would lack.
   */
  enclosure?: Boundary["enclosure"];
  offline?: boolean | undefined;
  /** Whoever starts it answers its questions, though no person attends it. */
  questions?: boolean | undefined;
  /** The session that it is about. It is removed with that one. */
  about?: string | undefined;
  /** For a run that only looks at a record. This is all that it is told: no feature's section reaches it. */
  briefing?: { system: string; record(maxTokens: number): string } | undefined;
}

/** Only ever takes away. */
export function narrow(
  { config, tools }: { config: RunConfig; tools: Tool[] },
  special: Special,
  all: readonly Feature[],
) {
  const features = config.features.filter((id) => special.features?.includes(id) ?? true);
  const leftOut = all.flatMap(({ id, optional, tools = [] }) => (optional && !features.includes(id) ? tools : []));
  const kept = tools.filter((tool) => !leftOut.includes(tool) && (special.tools?.includes(tool.name) ?? true));
  const secrets = [...config.sandbox.secrets, ...(special.hide ?? []).map((path) => realPath(path))];
  const { enclosure, offline } = special;
  const sandbox = {
    ...config.sandbox,
    secrets,
    ...(enclosure && { enclosure, writable: [], added: [] }),
    ...(offline && { network: false, hosts: [] }),
  };
  return {
    tools: kept,
    config: { ...config, features, tools: kept.map(({ name }) => name), sandbox },
  };
}
