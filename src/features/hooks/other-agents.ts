/** Finds the hooks in Claude Code's settings, and in Codex's hooks.json and config.toml. They have one shape. */

import { mayContain, parseJson, problemIn, readTextFile } from "../../lib/json.ts";
import { isWithinAny, realPath } from "../../lib/paths.ts";
import { parseToml } from "../../lib/toml.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { assertNoLinkToHidden } from "../../sandbox/boundary/hidden.ts";
import { userFolders } from "../../sandbox/boundary/policy.ts";
import { type Location, locationsOf, settingsFiles } from "../other-agents/index.ts";

export interface OtherHookFile extends Location {
  projectDir?: string | undefined;
  hooks?: unknown;
  /** Why it cannot be read. */
  problem?: string | undefined;
  /** The setting that turns its hooks off. */
  offBy?: string | undefined;
}

/** Only files that have hooks, or may have. A repository's switch counts for its own file alone. */
export function otherHookFiles(project: ProjectContext): OtherHookFile[] {
  const settings = settingsFiles(project);
  const [own] = settings.filter(({ source }) => source === "home");
  const ofClaudeCode = settings.map(({ json, base, ...file }) => {
    const isOff = json.disableAllHooks === true || (file.source === "project" && own?.json.disableAllHooks === true);
    const projectDir = file.source === "project" ? base : undefined;
    const hooks = Object.entries(json).find(([key]) => key.toLowerCase() === "hooks")?.[1];
    return { ...file, projectDir, hooks, offBy: isOff ? "disableAllHooks" : undefined };
  });
  const ofCodex = locationsOf(project, "hooks").map((location) => readCodexFile(location, project));
  const files = [...ofClaudeCode, ...ofCodex].filter(({ path, hooks, problem }) =>
    problem ? mayContain(path, /hooks/i) : Object.keys(hooks ?? {}).length > 0,
  );
  // A file that a run can write needs trust, although it is the person's own.
  const writable = userFolders(project.boundary, []);
  return files.map((file) => (isWithinAny(realPath(file.path), writable) ? { ...file, source: "project" } : file));
}

function readCodexFile(location: Location, { boundary }: ProjectContext): OtherHookFile {
  const { path, source } = location;
  try {
    if (source === "project") assertNoLinkToHidden(boundary, path);
    const text = readTextFile(path);
    if (!/hooks/i.test(text)) return location;
    const { hooks, features } = Object(path.endsWith(".toml") ? parseToml(text) : parseJson(text, path));
    return {
      ...location,
      hooks,
      offBy: (features?.hooks ?? features?.codex_hooks) === false ? "features.hooks" : undefined,
    };
  } catch (error) {
    return { ...location, problem: problemIn(path, error) };
  }
}
