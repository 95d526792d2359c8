/** Finds and reads the files that declare hooks or servers: the home's, each plugin's and the project's. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../../lib/home.ts";
import { checkJson, problemIn, readJsonFile } from "../../lib/json.ts";
import { realPath } from "../../lib/paths.ts";
import { type Boundary, JsonObject, type Plugin } from "../../protocol/run-config.ts";
import type { FileProblem } from "../../protocol/trust.ts";
import { CLAUDE_MANIFEST, claudeManifest, pluginDataFolder } from "../../runtime/plugins.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { assertNoLinkToHidden } from "../../sandbox/boundary/hidden.ts";

export type Origin = {
  path: string;
  /** The folder that the file was written for, if that is below the project's root. */
  projectDir?: string | undefined;
} & ({ source: "home" | "project"; plugin?: undefined } | { source: "plugin"; plugin: Plugin });

export function readDeclarations({ boundary, plugins }: ProjectContext, paths: DeclarationPaths) {
  const files: { origin: Origin; entries: JsonObject }[] = [];
  const problems: FileProblem[] = [];
  const seen = new Set<string>();

  function read(origin: Origin, take: (json: JsonObject) => void) {
    const { path, source } = origin;
    const real = realPath(path);
    if (!existsSync(real) || seen.has(real)) return;
    seen.add(real);
    try {
      if (source !== "home") assertNoLinkToHidden(boundary, path);
      take(readJsonFile(real, JsonObject));
    } catch (error) {
      problems.push({ path, problem: problemIn(real, error) });
    }
  }

  /** People also leave out the key around the entries. */
  const add = (origin: Origin, json: JsonObject) =>
    void files.push({ origin, entries: checkJson(json[paths.key] ?? json, JsonObject, paths.key) });
  const addFile = (origin: Origin) => read(origin, (json) => add(origin, json));

  addFile({ source: "home", path: join(boundary.home, paths.home) });
  for (const plugin of plugins) {
    const at = (name: string): Origin => ({ source: "plugin", plugin, path: join(plugin.folder, name) });
    for (const name of paths.plugin) addFile(at(name));
    const manifest = at(CLAUDE_MANIFEST);
    try {
      assertNoLinkToHidden(boundary, manifest.path);
      for (const part of [claudeManifest(plugin)[paths.key] ?? []].flat()) {
        if (typeof part === "string") addFile(at(part));
        else add(manifest, checkJson(part, JsonObject, paths.key));
      }
    } catch (error) {
      problems.push({ path: manifest.path, problem: problemIn(manifest.path, error) });
    }
  }
  addFile({ source: "project", path: join(boundary.root, paths.project) });
  return { files, problems };
}

/** Under Claude Code's names too, which existing entries use. */
export function folderVariables(origin: Origin | undefined, { root, home }: Boundary): Record<string, string> {
  const plugin = origin?.plugin;
  const folders = {
    PROJECT_DIR: origin?.projectDir ?? root,
    ...(plugin && { PLUGIN_ROOT: plugin.folder, PLUGIN_DATA: pluginDataFolder(home, plugin.name) }),
  };
  return Object.fromEntries(
    Object.entries(folders).flatMap(([name, folder]) => [
      [`XAGENT_${name}`, folder],
      [`CLAUDE_${name}`, folder],
    ]),
  );
}

/** For a program that is about to start. A plugin's own programs may write its data folder, and nothing else may. */
export function withDataFolder(origin: Origin | undefined, boundary: Boundary): Boundary {
  if (!origin?.plugin) return boundary;
  const folder = realPath(makePrivateFolder(pluginDataFolder(boundary.home, origin.plugin.name)));
  return { ...boundary, writable: [...boundary.writable, folder] };
}

/** One word of a command line, quoted if it could be taken for more or for none. */
export const quoted = (word: string) => (/^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word));
