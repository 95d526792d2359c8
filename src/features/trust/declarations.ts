/** Finds and reads the files that declare hooks or servers: the home's, each plugin's and the project's. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { checkJson, readJsonFile } from "../../lib/json.ts";
import { realPath } from "../../lib/paths.ts";
import { type Boundary, JsonObject, type Plugin } from "../../protocol/run-config.ts";
import type { FileProblem } from "../../protocol/trust.ts";
import { CLAUDE_MANIFEST } from "../../runtime/plugins.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

export type Origin = { path: string } & (
  | { source: "home" | "project"; plugin?: undefined }
  | { source: "plugin"; plugin: Plugin }
);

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
      if (source !== "home" && isHidden(boundary, real))
        throw new Error("It leads to a hidden path, and was not read.");
      take(readJsonFile(real, JsonObject));
    } catch (error) {
      problems.push({ path, problem: messageOf(error).replace(`${real}: `, "") });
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
    read(manifest, (json) => {
      const named = z.array(z.string()).safeParse([json[paths.key] ?? []].flat()).data;
      for (const name of named ?? []) addFile(at(name));
      if (!named) add(manifest, checkJson(json[paths.key], JsonObject, paths.key));
    });
  }
  addFile({ source: "project", path: join(boundary.root, paths.project) });
  return { files, problems };
}

/** Under Claude Code's names too, which existing entries use. */
export function folderVariables(origin: Origin | undefined, { root }: Boundary): Record<string, string> {
  const plugin = origin?.plugin;
  const ofPlugin = plugin && { XAGENT_PLUGIN_ROOT: plugin.folder, CLAUDE_PLUGIN_ROOT: plugin.folder };
  return { XAGENT_PROJECT_DIR: root, CLAUDE_PROJECT_DIR: root, ...ofPlugin };
}

/** One word of a command line, quoted if it could be taken for more or for none. */
export const quoted = (word: string) => (/^[^\s"'\\]+$/.test(word) ? word : JSON.stringify(word));
