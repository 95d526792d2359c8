/** Finds a project's subagent profiles. Every launch loads this. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Boundary } from "../../protocol/run-config.ts";
import { partPaths } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import type { Profile, ProfileList } from "./schemas.ts";

export function loadProfiles({ boundary, plugins }: ProjectContext): ProfileList {
  const folders = Object.entries(profileFolders(boundary))
    .map(([source, path]) => ({ source, path }) as ProfileFolder)
    .filter(({ source, path }) => !(boundary.enclosure && source === "home") && existsSync(path));
  for (const { folder, entry } of plugins)
    for (const path of partPaths({ folder, entry }, "agents"))
      folders.push({ source: "plugin", path, pluginFolder: folder });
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
  pluginFolder?: string;
}

/** In the order in which they are read. */
export const profileFolders = ({ home, root }: Boundary): Record<"home" | "project" | "claude", string> => ({
  home: join(home, "agents"),
  project: join(root, ".xingular", "agents"),
  claude: join(root, ".claude", "agents"),
});
