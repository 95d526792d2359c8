import { join } from "node:path";
import type { Boundary } from "../../../protocol/run-config.ts";
import type { Profile } from "./schemas.ts";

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
