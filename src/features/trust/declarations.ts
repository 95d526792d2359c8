/** Finds and reads the files that declare hooks or servers: the home's, each plugin's and the project's. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { checkJson, readJsonFile } from "../../lib/json.ts";
import { realPath } from "../../lib/paths.ts";
import { JsonObject, type Plugin } from "../../protocol/run-config.ts";
import type { FileProblem } from "../../protocol/trust.ts";
import { CLAUDE_MANIFEST, type Layout, type ProjectContext } from "../../runtime/project.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

export type Origin = { path: string } & (
  | { source: "home" | "project"; plugin?: undefined }
  | { source: "plugin"; plugin: Plugin }
);

interface Declarations {
  origin: Origin;
  entries: JsonObject;
}

const Paths = z.array(z.string());

export function readDeclarations({ boundary, plugins }: ProjectContext, layout: Layout) {
  const files: Declarations[] = [];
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
    void files.push({ origin, entries: checkJson(json[layout.key] ?? json, JsonObject, layout.key) });
  const addFile = (origin: Origin) => read(origin, (json) => add(origin, json));

  addFile({ source: "home", path: join(boundary.home, layout.home) });
  for (const plugin of plugins) {
    const at = (name: string): Origin => ({ source: "plugin", plugin, path: join(plugin.folder, name) });
    for (const name of layout.plugin) addFile(at(name));
    const manifest = at(CLAUDE_MANIFEST);
    read(manifest, (json) => {
      const named = Paths.safeParse([json[layout.key] ?? []].flat()).data;
      for (const name of named ?? []) addFile(at(name));
      if (!named) add(manifest, checkJson(json[layout.key], JsonObject, layout.key));
    });
  }
  addFile({ source: "project", path: join(boundary.root, layout.project) });
  return { files, problems };
}
