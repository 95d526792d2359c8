/** Reads Claude Code's settings.json and Codex's config.toml, once for all the features that have keys in them. */

import { dirname, join } from "node:path";
import { problemIn, readJsonFile, readTextFile } from "../../lib/json.ts";
import { entriesIn, realPath } from "../../lib/paths.ts";
import { parseToml } from "../../lib/toml.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { assertNoLinkToHidden } from "../../sandbox/boundary/hidden.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import { folderLocations, homeLocations, type Location, nestedLocations } from "./locations.ts";

export interface SettingsFile extends Location {
  /** The folder that its paths start at. */
  base: string;
  /** Empty when there is a `problem`. */
  json: JsonObject;
  problem?: string;
}

/** Claude Code's. The person's own first. */
export const settingsFiles = (project: ProjectContext) => project.once(readSettings);

/** The person's own first. */
export const codexConfigs = (project: ProjectContext) => project.once(readConfigs);

const readConfigs = (project: ProjectContext) =>
  nestedLocations(project, "config").map((file) => read({ ...file, base: dirname(file.path) }, project));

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
    .map((file) => read(file, project));
}

function read(file: Omit<SettingsFile, "json">, { boundary }: ProjectContext): SettingsFile {
  const { path, source, agent } = file;
  try {
    if (source === "project") assertNoLinkToHidden(boundary, path);
    const json = agent === "codex" ? parseToml(readTextFile(path)) : readJsonFile(path, JsonObject);
    return { ...file, json: boundary.enclosure && source === "home" ? guardsOf(json) : json };
  } catch (error) {
    return { ...file, json: {}, problem: problemIn(path, error) };
  }
}

/** All that a trial gets of the person's settings. A plugin may hold a guard. */
const guardsOf = (json: JsonObject) =>
  Object.fromEntries(
    Object.entries(json).filter(([key]) => /^(permissions|hooks|disableAllHooks|enabledPlugins)$/i.test(key)),
  );

/** The texts in a setting that should be a list of them. */
export const textsIn = (value: unknown) => [value].flat().filter((item) => typeof item === "string");

/** An administrator's settings may be a folder of files. */
const filesAt = (path: string) =>
  path.endsWith(".d")
    ? entriesIn(realPath(path))
        .flatMap(({ name }) => (/^[^.].*\.json$/.test(name) ? join(path, name) : []))
        .sort()
    : [path];
