/** Nothing that a project or a plugin declares is started until the person has agreed to that exact content. */

import { variantsFolder } from "../../lib/home.ts";
import { isWithinAny } from "../../lib/paths.ts";
import type { Boundary, Plugin } from "../../protocol/run-config.ts";
import type { TrustItem } from "../../protocol/trust.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import type { Origin } from "./declarations.ts";
import { pluginDigest } from "./plugin-digest.ts";

/** `content` must hold all of the entry that has any effect, since it is both what is shown and what is hashed. */
interface Proposal extends Pick<TrustItem, "kind" | "name" | "content"> {
  startsProgram: boolean;
  /** It starts in the project's folder, where even a formatter runs what the model has put there. */
  runsInProject?: boolean;
}

/** In one file. Far more than anybody would review. */
export const MAX_ENTRIES = 200;

const digests = new WeakMap<Plugin, string>();

/** A plugin is known by its files, wherever they lie, so an update to a script asks again. */
const pluginIdentity = (plugin: Plugin, { store }: Services) =>
  digests.getOrInsertComputed(plugin, () => pluginDigest(plugin, store.settings));

/** Undefined for what is the person's own, which needs no trust. */
export function assess(
  { services, boundary }: ProjectContext,
  origin: Origin,
  proposal: Proposal,
): TrustItem | undefined {
  const { source, path, plugin } = origin;
  // A variant's plugin is loaded only when it has been trusted whole.
  if (source === "home" || (plugin && isWithinAny(plugin.folder, [variantsFolder(boundary.home)]))) return undefined;
  const { kind, name, content, startsProgram, runsInProject } = proposal;
  const owner = plugin ? pluginIdentity(plugin, services) : repositoryOf(boundary);
  const id = Bun.SHA256.hash(JSON.stringify([source, owner, kind, name, content]), "hex").slice(0, 32);
  const trust = services.store.trust.get(id);
  const sandboxed = startsProgram && (runsInProject || runCanEdit(origin, boundary)) && trust !== "unconfined";
  return { id, kind, name, source, path, content, trust, sandboxed };
}

/** Whether the scripts that an entry calls lie where a run may write. */
export function runCanEdit({ source, plugin }: Origin, { root, home, writable }: Boundary): boolean {
  if (!plugin) return source === "project";
  return (
    isWithinAny(plugin.folder, [root, ...writable]) &&
    !isWithinAny(plugin.folder, [`${home}/plugins`, variantsFolder(home)])
  );
}

export const mayStart = (item: TrustItem | undefined) => !item || ["trusted", "unconfined"].includes(item.trust);

/** Under Claude Code's names too, which existing entries use. */
export function folderVariables(origin: Origin | undefined, { root }: Boundary): Record<string, string> {
  const plugin = origin?.plugin;
  const ofPlugin = plugin && { XAGENT_PLUGIN_ROOT: plugin.folder, CLAUDE_PLUGIN_ROOT: plugin.folder };
  return { XAGENT_PROJECT_DIR: root, CLAUDE_PROJECT_DIR: root, ...ofPlugin };
}

/** One word of a command line, quoted if it could be taken for more or for none. */
export const quoted = (word: string) => (/^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word));
