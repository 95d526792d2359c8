/** The plugins that the person has installed in Claude Code. They are used where they are. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { messageOf, tryOr } from "../../lib/errors.ts";
import { problemIn, readJsonFile } from "../../lib/json.ts";
import { isFolder, realPath } from "../../lib/paths.ts";
import { JsonObject } from "../../protocol/run-config.ts";
import type { FoundFile } from "../../protocol/trust.ts";
import {
  CLAUDE_MANIFEST,
  type Installed,
  installedPlugins,
  normaliseName,
  readManifest,
} from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { isSwitchedOn } from "../../runtime/switches.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";
import { homeLocations, settingsFiles } from "../other-agents/index.ts";
import { readMarketplace } from "./marketplace.ts";
import { unusedParts } from "./wording.ts";

const Install = z.object({
  installPath: z.string(),
  projectPath: z.string().optional(),
  entryDeclarations: JsonObject.optional(),
});
type Install = z.infer<typeof Install>;

/** By `name@marketplace`. The file's first version has one install for each, and the second a list. */
const Installs = z.object({ plugins: z.record(z.string(), z.union([z.array(Install), Install])).default({}) });

const Known = z.record(z.string(), z.object({ installLocation: z.string() }));

/** Those that are enabled for this project, and that xagent has no copy of. */
export function claudePlugins(project: ProjectContext): { plugins: Installed[]; found: FoundFile[] } {
  const { services, boundary, workingDirectory } = project;
  const [{ path } = {}] = homeLocations(project, "plugins");
  if (!path) return { plugins: [], found: [] };
  const plugins: Installed[] = [];
  const found: FoundFile[] = [];
  const report = (path: string, more: Partial<FoundFile>) =>
    found.push({ path, kind: "plugin", loaded: 0, problems: [], ...more });
  try {
    const own = installedPlugins(services);
    const folders = [boundary.root, repositoryOf(boundary), workingDirectory];
    for (const [id, recorded] of Object.entries(readJsonFile(path, Installs).plugins)) {
      const installs = [recorded].flat();
      const install =
        installs.find(({ projectPath }) => projectPath && folders.includes(realPath(projectPath))) ??
        installs.find(({ projectPath }) => !projectPath) ??
        installs[0];
      if (!install) continue;
      const folder = realPath(install.installPath);
      if (!isEnabled(project, id, folder)) report(folder, { note: "not enabled here in Claude Code" });
      else if (own.some(({ manifest }) => manifest?.packageName === id.split("@")[0]))
        report(folder, { note: "xagent has its own copy" });
      else {
        const taken = [...own, ...plugins].map(({ name }) => name).concat(services.features.map(({ id }) => id));
        const plugin = readPlugin(project, id, install, taken);
        plugins.push(plugin);
        if (plugin.problem) report(folder, { problems: [plugin.problem] });
        else
          report(
            folder,
            isSwitchedOn(services, plugin.name) ? { loaded: 1, ...unusedParts(plugin) } : { note: "turned off" },
          );
      }
    }
  } catch (error) {
    report(path, { problems: [problemIn(path, error)] });
  }
  return { plugins, found };
}

/** A later file wins. But a repository cannot turn off a plugin with hooks, since it may be the person's guard. */
function isEnabled(project: ProjectContext, id: string, folder: string): boolean {
  const hasHooks = () =>
    existsSync(join(folder, "hooks")) || tryOr(() => readManifest({ folder }).declares.hooks, false);
  return settingsFiles(project).reduce((isOn, { source, json }) => {
    const value: unknown = Object(json.enabledPlugins)[id];
    if (value === undefined) return isOn;
    return value !== false || (isOn && source === "project" && hasHooks());
  }, false);
}

function readPlugin(project: ProjectContext, id: string, install: Install, taken: string[]): Installed {
  const [packageName = id, marketplace = ""] = id.split("@");
  const isTaken = taken.includes(normaliseName(packageName));
  const name = normaliseName(isTaken ? id : packageName);
  const folder = realPath(install.installPath);
  try {
    if (!isFolder(folder)) throw new Error(`The folder of ${id} is gone. Install it again in Claude Code.`);
    const { relativeSource: source, ...declared } = install.entryDeclarations ?? {};
    // Older versions record nothing of the entry, which is all that a plugin with no manifest has.
    const known =
      !install.entryDeclarations && !existsSync(join(folder, CLAUDE_MANIFEST)) && knownMarketplaces(project);
    const location = known ? known.get(marketplace) : undefined;
    const listed =
      location && tryOr(() => readMarketplace(location).entries.find(({ name }) => name === packageName), undefined);
    const entry = { ...(source !== undefined && { source }), ...declared, ...listed, name: packageName };
    const manifest = readManifest({ folder, entry });
    // Two that claim one prefix would both lose their commands.
    return { name, folder, entry, manifest: isTaken ? { ...manifest, prefix: name } : manifest };
  } catch (error) {
    return { name, folder, problem: messageOf(error) };
  }
}

/** The folder of each marketplace that Claude Code has a copy of, by its name. */
export function knownMarketplaces(project: ProjectContext): Map<string, string> {
  const known = homeLocations(project, "marketplaces").flatMap(({ path }) => Object.entries(readJsonFile(path, Known)));
  return new Map(known.map(([name, { installLocation }]) => [name, installLocation]));
}
