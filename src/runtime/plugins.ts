/** Finds the installed plugins, and reads their manifests. */

import { existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import { messageOf } from "../lib/errors.ts";
import type { Home } from "../lib/home.ts";
import { readJsonFile } from "../lib/json.ts";
import { isFolder, isWithin, realPath } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import type { Plugin } from "../protocol/run-config.ts";
import type { Services } from "./services.ts";
import { isSwitchedOn } from "./switches.ts";

export const pluginsFolder = (home: Home) => join(home.dir, "plugins");

/** A variant carries plugins too, so the features that load or trust them need to know where it is. */
export const variantsFolder = (homeDir: string) => join(homeDir, "variants");

export const variantFolder = (homeDir: string, { scope, version }: { scope: string; version: string }) =>
  join(variantsFolder(homeDir), scope, version);

/** The plugins that a run starting now would have, by name. A live run has its own in `config.plugins`. */
export const enabledPlugins = (services: Services): Plugin[] =>
  installedPlugins(services).flatMap(({ name, folder, manifest }) =>
    manifest && isSwitchedOn(services, name) ? { name, prefix: manifest.prefix, folder } : [],
  );

export interface Installed {
  name: string;
  folder: string;
  /** Absent when there is a `problem`, and the plugin does not load. */
  manifest?: Manifest;
  problem?: string;
}

/** Every folder in the home's `plugins/`, whether `plugins.add` or a person put it there. */
export function installedPlugins(services: Services): Installed[] {
  const top = pluginsFolder(services.home);
  const names = isFolder(top) ? readdirSync(top).filter((name) => !name.startsWith(".")) : [];
  return names.sort().map((name) => {
    const folder = realPath(join(top, name));
    try {
      if (services.features.some(({ id }) => id === name))
        throw new Error(`A built-in feature is named ${name} too. Rename the folder ${join(top, name)}.`);
      return { name, folder, manifest: readManifest(folder) };
    } catch (error) {
      return { name, folder, problem: messageOf(error) };
    }
  });
}

export const CLAUDE_MANIFEST = ".claude-plugin/plugin.json";

/** A plugin describes itself in package.json, or in Claude Code's .claude-plugin/plugin.json. */
function manifestSchemas() {
  const About = z.object({ name: z.string(), description: z.string(), version: z.string() }).partial();
  const Harness = z.object({ commandPrefix: z.string(), defaultPrompt: z.string() }).partial();
  // Anything but a path, such as a command written inline, is ignored.
  const Paths = z.union([z.array(z.string()), z.string().transform((path) => [path])]).catch([]);
  const Any = z.unknown().optional();
  return {
    PackageJson: About.extend({ harness: Harness.optional() }),
    ClaudePlugin: About.extend({ commands: Paths, skills: Paths, agents: Paths, hooks: Any, mcpServers: Any }),
  };
}

/** Built on first use, since most launches have no plugin. */
let schemas: ReturnType<typeof manifestSchemas> | undefined;

const MAX_NAME_CHARS = 64;

/** `@acme/My Tools` is `acme-my-tools`. */
export const normaliseName = (name: string) =>
  name
    .normalize("NFKC")
    .toLowerCase()
    .replace(/[^\p{L}\p{N}]+/gu, "-")
    .slice(0, MAX_NAME_CHARS)
    .replace(/^-|-$/g, "");

export function readManifest(folder: string) {
  const files = [join(folder, "package.json"), join(folder, CLAUDE_MANIFEST)] as const;
  if (!files.some((file) => existsSync(file)))
    throw new XagentError("invalid_config", `${folder} is not a plugin. Give it a package.json with a "name".`);
  schemas ??= manifestSchemas();
  const { harness, commands, skills, agents, hooks, mcpServers, ...about } = {
    ...readJsonFile(files[0], schemas.PackageJson),
    ...readJsonFile(files[1], schemas.ClaudePlugin),
  };
  const packageName = about.name ?? basename(folder);
  const prefix = normaliseName(harness?.commandPrefix ?? packageName);
  if (!prefix) {
    const key = harness?.commandPrefix === undefined ? "name" : "harness.commandPrefix";
    throw new XagentError("invalid_config", `${folder}: its ${key} has no letter or digit. Give it one.`);
  }
  return {
    packageName,
    description: about.description ?? "",
    version: about.version ?? null,
    prefix,
    declares: { hooks: !!hooks, mcp: !!mcpServers },
    paths: { commands, skills, agents },
    defaultPrompt: harness?.defaultPrompt,
  };
}
export type Manifest = ReturnType<typeof readManifest>;

/** For a run's plugin, which was valid when the run started but may have been removed or edited since. */
export function tryReadManifest(folder: string): Manifest | undefined {
  try {
    return readManifest(folder);
  } catch {
    return undefined;
  }
}

const USUAL = { commands: ["prompts", "commands"], skills: ["skills"], agents: ["agents"] };

/** Where a plugin keeps one kind of Markdown: the usual folders, and any file or folder of its own that its manifest adds. */
export function partPaths(folder: string, part: keyof typeof USUAL): string[] {
  const paths = [...USUAL[part], ...(tryReadManifest(folder)?.paths[part] ?? [])].map((path) => resolve(folder, path));
  return [...new Set(paths)].filter((path) => isWithin(path, folder) && existsSync(path));
}

const MAX_FILES = 100_000;
const MAX_BYTES = 1e9;

/** Gives a function to call with each path in a plugin, which throws once they are too many or too large. */
export function pluginSizeCheck(folder: string) {
  let [files, bytes] = [0, 0];
  return (path: string) => {
    const stats = lstatSync(path);
    bytes += stats.size;
    if (++files > MAX_FILES || bytes > MAX_BYTES)
      throw new Error(`${folder} has over ${MAX_FILES} files or ${MAX_BYTES / 1e9} GB. Keep only the plugin in it.`);
    return stats;
  };
}
