import { existsSync } from "node:fs";
import type { Boundary, Plugin } from "../../../protocol/run-config.ts";
import { BUILT_IN_PROFILES } from "./built-in.ts";
import { type ProfileFolder, profileFolders } from "./folders.ts";
import type { ProfileList } from "./schemas.ts";

/** Every launch calls this, so the code that reads files is loaded only where there is a folder to read. */
export function loadProfiles(boundary: Boundary, plugins: Plugin[]): ProfileList {
  const folders = Object.entries(profileFolders(boundary))
    .map(([source, path]) => ({ source, path }) as ProfileFolder)
    .filter(({ source, path }) => !(boundary.enclosure && source === "home") && existsSync(path));
  for (const { folder } of plugins) {
    const { partPaths }: typeof import("../../../runtime/plugins.ts") = require("../../../runtime/plugins.ts");
    for (const path of partPaths(folder, "agents")) folders.push({ source: "plugin", path, pluginFolder: folder });
  }
  if (folders.length === 0) return { profiles: [...BUILT_IN_PROFILES], problems: [] };
  const { mergeProfiles }: typeof import("./merge.ts") = require("./merge.ts");
  return mergeProfiles(folders, boundary);
}
