import { homedir } from "node:os";
import { join } from "node:path";
import { variantFolder } from "../../lib/home.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Skill } from "./schemas.ts";

export interface SkillFolder extends Pick<Skill, "source" | "plugin"> {
  path: string;
  pluginFolder?: string;
}

/** The folders that may hold skills. A later one wins. */
export function skillFolders({ boundary: { home, root, enclosure }, plugins, variant }: ProjectContext): SkillFolder[] {
  const within = (source: Skill["source"], ...folders: string[]) =>
    folders.map((folder) => ({ source, plugin: null, path: join(folder, "skills") }));
  return [
    ...plugins.flatMap(({ name, folder }) => {
      const { partPaths }: typeof import("../../runtime/plugins.ts") = require("../../runtime/plugins.ts");
      return partPaths(folder, "skills").map((path) => ({
        source: "plugin" as const,
        plugin: name,
        pluginFolder: folder,
        path,
      }));
    }),
    ...(enclosure ? [] : within("home", join(homedir(), ".claude"), join(homedir(), ".agents"), home)),
    ...within("project", join(root, ".claude"), join(root, ".agents"), join(root, ".xingular")),
    ...(variant ? within("variant", variantFolder(home, variant)) : []),
  ];
}
