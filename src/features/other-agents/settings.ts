/** Reads Claude Code's settings files, which hold hooks, permission rules and the switches of its plugins. */

import { dirname, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { readJsonFile } from "../../lib/json.ts";
import { entriesIn, realPath } from "../../lib/paths.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { assertNoLinkToHidden } from "../../sandbox/boundary/hidden.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import { folderLocations, homeLocations, type Location } from "./locations.ts";

export interface SettingsFile extends Location {
  /** The folder that its paths start at. */
  base: string;
  /** Empty when there is a `problem`. */
  json: JsonObject;
  problem?: string;
}

/** The person's own first. */
export const settingsFiles = (project: ProjectContext) => project.once(readSettings);

function readSettings(project: ProjectContext): SettingsFile[] {
  const { boundary, workingDirectory = boundary.root } = project;
  const own = homeLocations(project, "settings").flatMap((location) =>
    filesAt(location.path).map((path) => ({ ...location, path, base: dirname(path) })),
  );
  const inFolder = (folder: string, base = folder) =>
    folderLocations(project, "settings", folder).map((location) => ({ ...location, base }));
  // git does not copy the local settings into a worktree.
  const main = repositoryOf(boundary);
  const ofMain = main === boundary.root ? [] : inFolder(main, boundary.root);
  const files = [
    ...own,
    ...ofMain.filter(({ path }) => path.endsWith(".local.json")),
    ...[...new Set([boundary.root, workingDirectory])].flatMap((folder) => inFolder(folder)),
  ];
  return files
    .filter(({ path }, index) => files.findIndex((other) => other.path === path) === index)
    .map((file) => {
      try {
        if (file.source === "project") assertNoLinkToHidden(boundary, file.path);
        return { ...file, json: readJsonFile(file.path, JsonObject) };
      } catch (error) {
        return { ...file, json: {}, problem: messageOf(error).replace(`${file.path}: `, "") };
      }
    });
}

/** An administrator's settings may be a folder of files. */
const filesAt = (path: string) =>
  path.endsWith(".d")
    ? entriesIn(realPath(path))
        .flatMap(({ name }) => (/^[^.].*\.json$/.test(name) ? join(path, name) : []))
        .sort()
    : [path];
