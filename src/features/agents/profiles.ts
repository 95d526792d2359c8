/** Finds a project's subagent profiles. Every launch loads this. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Boundary, Plugin } from "../../protocol/run-config.ts";
import { partPaths } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { codexConfigs, type Location, nestedLocations, type SettingsFile } from "../other-agents/index.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import type { Profile, ProfileList } from "./schemas.ts";

export function loadProfiles(project: ProjectContext): ProfileList {
  const { boundary, plugins } = project;
  const folders = Object.entries(profileFolders(boundary))
    .map(([source, path]) => ({ source, path }) as ProfileFolder)
    .filter(({ source, path }) => !(boundary.enclosure && source === "home") && existsSync(path));
  // These only fill the names that are left, so the nearest come first.
  const configs = codexConfigs(project).filter(({ json }) => json.agents);
  const others: (Location | SettingsFile)[] = [...nestedLocations(project, "agents"), ...configs];
  for (const other of others.toSorted((a, b) => a.source.localeCompare(b.source)).reverse()) {
    const { agent, source, path } = other;
    folders.push({ source: agent, path, isOwn: source === "home", ...("json" in other && { config: other }) });
  }
  for (const plugin of plugins)
    for (const path of partPaths(plugin, "agents")) folders.push({ source: "plugin", path, plugin });
  if (folders.length === 0) return { profiles: [...BUILT_IN_PROFILES], problems: [] };
  // Most launches have no profile files, and a prompt section cannot wait for an `import()`.
  const { readProfiles }: typeof import("./files.ts") = require("./files.ts");
  return readProfiles(folders, boundary);
}

/** Throws a message for the file's author. */
export function parseVariantProfile(text: string, name: string, path: string): Profile {
  const { parseInstructionsOnly }: typeof import("./files.ts") = require("./files.ts");
  return parseInstructionsOnly(text, { name, source: "variant", path });
}

export interface ProfileFolder {
  source: Exclude<Profile["source"], "built-in" | "variant">;
  path: string;
  plugin?: Plugin;
  /** For another agent's folder: it is the person's, not the repository's. */
  isOwn?: boolean;
  /** Set when `path` is no folder but Codex's config.toml, whose `[agents.<name>]` tables are profiles. */
  config?: SettingsFile;
}

/** In the order in which they are read. */
export const profileFolders = ({ home, root }: Boundary): Record<"home" | "project", string> => ({
  home: join(home, "agents"),
  project: join(root, ".xingular", "agents"),
});
