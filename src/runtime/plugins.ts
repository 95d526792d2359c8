/** Finds the installed plugins, and reads their manifests. */

import { existsSync, lstatSync, readdirSync } from "node:fs";
import { basename, join, resolve } from "node:path";
import * as z from "zod";
import { messageOf } from "../lib/errors.ts";
import type { Home } from "../lib/home.ts";
import { checkJson, readJsonFile } from "../lib/json.ts";
import { isFolder, isWithin, realPath } from "../lib/paths.ts";
import { XagentError } from "../protocol/errors.ts";
import { JsonObject, type Plugin } from "../protocol/run-config.ts";
import type { Services } from "./services.ts";
import { isSwitchedOn } from "./switches.ts";

export const pluginsFolder = (home: Home) => join(home.dir, "plugins");

/** Where a plugin keeps what must outlast its updates. */
export const pluginDataFolder = (homeDir: string, name: string) => join(homeDir, "plugin-data", name);

/** A variant carries plugins too, so the features that load or trust them need to know where it is. */
export const variantsFolder = (homeDir: string) => join(homeDir, "variants");

export const variantFolder = (homeDir: string, { scope, version }: { scope: string; version: string }) =>
  join(variantsFolder(homeDir), scope, version);

/** The plugins that a run starting now would have, by name. A live run has its own in `config.plugins`. */
export const enabledPlugins = (services: Services, installed = installedPlugins(services)): Plugin[] =>
  installed.flatMap(({ name, folder, entry, manifest }) =>
    manifest && isSwitchedOn(services, name) ? { name, prefix: manifest.prefix, folder, ...(entry && { entry }) } : [],
  );

export interface Installed extends Omit<Plugin, "prefix"> {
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
      return { name, folder, manifest: readManifest({ folder }) };
    } catch (error) {
      return { name, folder, problem: messageOf(error) };
    }
  });
}

export const CLAUDE_MANIFEST = ".claude-plugin/plugin.json";

/** What a marketplace's entry can add to a manifest. */
const ADDED = ["commands", "skills", "agents", "hooks", "mcpServers", "lspServers", "outputStyles"];

/** Claude Code's manifest, if the plugin has one, with what its marketplace's entry adds. */
export function claudeManifest({ folder, entry }: PluginFiles): JsonObject {
  const own = readJsonFile(join(folder, CLAUDE_MANIFEST), JsonObject);
  if (!entry) return own;
  const added = ADDED.flatMap((key) => (entry[key] ? [[key, [own[key] ?? [], entry[key]].flat()]] : []));
  // Plugins at a marketplace's root share its skills folder, and each names its own part of it.
  const onlyListedSkills = (/^\.\/?$/.test(String(entry.source)) && !!entry.skills) || undefined;
  const { name, description, version } = entry;
  return { description, version, ...own, name: name ?? own.name, ...Object.fromEntries(added), onlyListedSkills };
}

/** A plugin describes itself in package.json, or in Claude Code's .claude-plugin/plugin.json. */
function manifestSchemas() {
  const About = z.object({ name: z.string(), description: z.string(), version: z.string() }).partial();
  const Harness = z.object({ commandPrefix: z.string(), defaultPrompt: z.string() }).partial();
  // Anything but a path, such as a command written inline, is ignored.
  const Paths = z.union([z.array(z.string()), z.string().transform((path) => [path])]).catch([]);
  return {
    PackageJson: About.extend({ harness: Harness.optional() }),
    ClaudePlugin: About.extend({ commands: Paths, skills: Paths, agents: Paths }),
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

type PluginFiles = Pick<Plugin, "folder" | "entry">;

/** A folder with any of these is a plugin, so the manifest is optional. */
const MARKERS =
  "package.json .claude-plugin/plugin.json skills commands prompts agents hooks hooks.json .mcp.json mcp.json SKILL.md";

/** Parts of a Claude Code plugin that xagent does not use, by their key in the manifest and their usual path. */
const UNSUPPORTED = {
  lspServers: ".lsp.json",
  outputStyles: "output-styles",
  monitors: "monitors",
  workflows: "workflows",
};

export function readManifest({ folder, entry }: PluginFiles) {
  const has = (name: string) => existsSync(join(folder, name));
  if (!entry && !MARKERS.split(" ").some(has)) {
    const advice = "It has no skills, commands, agents, hooks, MCP servers or manifest.";
    throw new XagentError("invalid_config", `${folder} is not a plugin. ${advice}`);
  }
  schemas ??= manifestSchemas();
  const { harness, ...ofPackage } = readJsonFile(join(folder, "package.json"), schemas.PackageJson);
  const json = claudeManifest({ folder, entry });
  const { commands, skills, agents, ...about } = checkJson(json, schemas.ClaudePlugin, join(folder, CLAUDE_MANIFEST));
  const packageName = about.name ?? ofPackage.name ?? basename(folder);
  const prefix = normaliseName(harness?.commandPrefix ?? packageName);
  if (!prefix) {
    const key = harness?.commandPrefix === undefined ? "name" : "harness.commandPrefix";
    throw new XagentError("invalid_config", `${folder}: its ${key} has no letter or digit. Give it one.`);
  }
  return {
    packageName,
    description: about.description ?? ofPackage.description ?? "",
    version: about.version ?? ofPackage.version ?? null,
    prefix,
    declares: { hooks: !!json.hooks, mcp: !!json.mcpServers },
    unsupported: () => Object.entries(UNSUPPORTED).flatMap(([key, path]) => (json[key] || has(path) ? key : [])),
    isForClaude: !harness && (!!entry || has(CLAUDE_MANIFEST)),
    onlyListedSkills: json.onlyListedSkills === true,
    paths: { commands, skills, agents },
    defaultPrompt: harness?.defaultPrompt,
  };
}
export type Manifest = ReturnType<typeof readManifest>;

/** For a run's plugin, which was valid when the run started but may have been removed or edited since. */
export function tryReadManifest(plugin: PluginFiles): Manifest | undefined {
  try {
    return readManifest(plugin);
  } catch {
    return undefined;
  }
}

/** Whether it was written for Claude Code alone. */
export const isClaudePlugin = (plugin: PluginFiles) => tryReadManifest(plugin)?.isForClaude === true;

/** Where a plugin keeps one kind of Markdown: the usual folders, and any file or folder of its own that its manifest adds. */
export function partPaths(plugin: PluginFiles, part: keyof Manifest["paths"]): string[] {
  const { folder } = plugin;
  const manifest = tryReadManifest(plugin);
  const usual: string[] = part === "skills" && manifest?.onlyListedSkills ? [] : [part];
  // In Claude Code's plugins, this folder holds text for the plugin's own scripts.
  if (part === "commands" && !manifest?.isForClaude) usual.unshift("prompts");
  const paths = [...usual, ...(manifest?.paths[part] ?? [])].map((path) => resolve(folder, path));
  const found = [...new Set(paths)].filter((path) => isWithin(path, folder) && existsSync(path));
  const isOneSkill = part === "skills" && found.length === 0 && existsSync(join(folder, "SKILL.md"));
  return isOneSkill ? [folder] : found;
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
