import { lstatSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import * as z from "zod";
import { isFolder, realPath } from "../../lib/paths.ts";
import { nearest } from "../../lib/text.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import { RouteProblem } from "../../protocol/routes.ts";
import { defineMethod } from "../../runtime/method.ts";
import {
  type Installed,
  installedPlugins,
  normaliseName,
  pluginDataFolder,
  pluginsFolder,
} from "../../runtime/plugins.ts";
import { Cwd, type ProjectContext, projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { forgetSwitch, setSwitch } from "../../runtime/switches.ts";
import { forgetDigest } from "../trust/index.ts";
import { knownMarketplaces } from "./claude-code.ts";
import { fetchMarketplace, fetchPlugin } from "./fetch.ts";
import { githubUrl, isGitUrl } from "./marketplace.ts";
import {
  allInstalled,
  forgetOrigin,
  listPlugins,
  originOf,
  type PluginOrigin,
  recordOf,
  setOrigin,
} from "./records.ts";
import { PluginRecord } from "./schemas.ts";

const Named = z.strictObject({
  name: z.string().max(300).describe("As it is listed, or its package's name."),
  cwd: Cwd,
});

const Source = z.string().trim().min(1).max(4096);

export const methods = {
  "plugins.list": defineMethod({
    description: "Lists the installed plugins and the optional built-in features, on or off.",
    params: z.strictObject({ cwd: Cwd }),
    result: z.object({ plugins: z.array(PluginRecord), problems: z.array(RouteProblem) }),
    handle: ({ cwd }, { services }) => listPlugins(projectContextAt(cwd, services)),
  }),

  "plugins.marketplace": defineMethod({
    description: "Lists the plugins that a marketplace offers.",
    params: z.strictObject({
      source: Source.describe("A folder, a git URL, GitHub's `owner/repo`, or the name of one that Claude Code has."),
      cwd: Cwd,
    }),
    result: z.object({
      name: z.string(),
      plugins: z.array(z.object({ name: z.string(), description: z.string(), version: z.string().nullable() })),
      problems: z.array(z.string()),
    }),
    async handle({ source, cwd }, context) {
      using marketplace = await fetchMarketplace(locate(source, projectContextAt(cwd, context.services)), context);
      const { name, entries, problems } = marketplace;
      const plugins = entries.map(({ name, description = "", version = null }) => ({ name, description, version }));
      return { name, plugins, problems };
    },
  }),

  "plugins.add": defineMethod({
    description:
      "Copies a plugin into the home and turns it on. None of its code is run. A collision is in `problems`. If another plugin or a feature has its name, it gets `-2`. A private repository needs a git credential helper or an ssh agent. Links are copied as links, so a relative one that leaves the folder breaks. A marketplace's plugin that comes from a package, an archive or a command is not fetched.",
    params: z.strictObject({
      source: Source.describe("A folder, a git URL with an optional `#branch`, `owner/repo`, or `name@marketplace`."),
      cwd: z.string().min(1).default(".").describe("Where a relative folder starts."),
    }),
    result: PluginRecord,
    async handle({ source, cwd }, context) {
      const { services } = context;
      const project = projectContextAt(cwd, services);
      const isWhole = isGitUrl(source) || isFolder(realPath(source, project.workingDirectory));
      const [, plugin, marketplace = source] = (!isWhole && /^([^@/]+)@(.+)$/s.exec(source)) || [];
      const origin = { ...locate(marketplace, project), plugin };
      using fetched = await fetchPlugin(origin, context);
      // Under the store's lock, so that two adds cannot choose one name.
      const name = services.store.transaction(() => {
        const name = freeName(services, fetched.manifest.packageName);
        setOrigin(services, name, origin);
        forgetSwitch(services, name);
        renameSync(fetched.folder, join(pluginsFolder(services.home), name));
        return name;
      });
      return recordOf(project, name);
    },
  }),

  "plugins.update": defineMethod({
    description: "Fetches a plugin again from where it was added. If that fails, the installed one stays.",
    params: Named,
    result: PluginRecord,
    async handle(params, context) {
      const { services } = context;
      const project = projectContextAt(params.cwd, services);
      const { name } = findCopy(project, params.name);
      const folder = join(pluginsFolder(services.home), name);
      const origin = originOf(services, name);
      if (!origin) throw invalidRequest(`${name} was put in place by hand. Change it there: ${folder}`);
      using fetched = await fetchPlugin(origin, context);
      services.store.transaction(() => {
        findCopy(project, name);
        renameSync(folder, fetched.backup);
        renameSync(fetched.folder, folder);
      });
      return recordOf(project, name);
    },
  }),

  "plugins.remove": defineMethod({
    description: "Deletes the home's copy of a plugin. Of a symlink, only the link goes.",
    params: Named,
    result: z.object({
      name: z.string(),
      keptAt: z.string().nullable().describe("A folder that was put in place by hand is moved here, not deleted."),
    }),
    handle(params, { services }) {
      const project = projectContextAt(params.cwd, services);
      const { name } = findCopy(project, params.name);
      const folder = join(pluginsFolder(services.home), name);
      const backup = join(pluginsFolder(services.home), `.removed-${name}-${Date.now()}`);
      const mayBeOnlyCopy = !originOf(services, name) && !lstatSync(folder).isSymbolicLink();
      services.store.transaction(() => {
        forgetOrigin(services, name);
        forgetSwitch(services, name);
        forgetDigest(name, services.store.settings);
        // Moved first, so that no run starts with half of it.
        renameSync(folder, backup);
      });
      if (!mayBeOnlyCopy) {
        for (const path of [backup, pluginDataFolder(services.home.dir, name)])
          rmSync(path, { recursive: true, force: true });
      }
      return { name, keptAt: mayBeOnlyCopy ? backup : null };
    },
  }),

  "plugins.enable": defineMethod({
    description: "Turns a plugin or an optional built-in feature on, from the next run.",
    params: Named,
    result: PluginRecord,
    handle: ({ name, cwd }, { services }) => setEnabled(projectContextAt(cwd, services), name, true),
  }),

  "plugins.disable": defineMethod({
    description: "Turns a plugin or an optional built-in feature off, from the next run.",
    params: Named,
    result: PluginRecord,
    handle: ({ name, cwd }, { services }) => setEnabled(projectContextAt(cwd, services), name, false),
  }),
};

/** A folder that exists comes first, so nothing is fetched for a relative path. */
function locate(source: string, project: ProjectContext): PluginOrigin {
  if (isGitUrl(source)) return { source: "git", location: source };
  const folder = realPath(source, project.workingDirectory);
  if (isFolder(folder)) return { source: "folder", location: folder };
  const url = isFolder(dirname(folder)) ? undefined : githubUrl(source);
  return url
    ? { source: "git", location: url }
    : { source: "folder", location: knownMarketplaces(project).get(source) ?? folder };
}

/** Another package, or a built-in feature, may have the name. Both can then be told apart and switched. */
function freeName(services: Services, packageName: string): string {
  const installed = installedPlugins(services);
  const same = installed.find(({ manifest }) => manifest?.packageName === packageName)?.name;
  if (same) {
    const advice = `Use \`xagent plugins update ${same}\`, or remove it first.`;
    throw invalidRequest(`${packageName} is already installed. ${advice}`);
  }
  const taken = new Set([...installed.map(({ name }) => name), ...services.features.map(({ id }) => id)]);
  const wanted = normaliseName(packageName) || "plugin";
  let name = wanted;
  for (let count = 2; taken.has(name); count++) name = `${wanted}-${count}`;
  return name;
}

function setEnabled(project: ProjectContext, typed: string, on: boolean) {
  const { services } = project;
  const feature = services.features.find(({ id }) => id === typed);
  if (feature && !feature.optional)
    throw invalidRequest(`${typed} is a required feature: it is always on, and cannot be turned off.`);
  const { name, problem } = feature ? { name: typed, problem: undefined } : findInstalled(project, typed);
  if (on && problem) throw new XagentError("invalid_config", problem);
  setSwitch(services, name, on);
  return recordOf(project, name);
}

/** One in xagent's home, which xagent may change. */
function findCopy(project: ProjectContext, name: string): Installed {
  const found = findInstalled(project, name);
  if (installedPlugins(project.services).some((own) => own.name === found.name)) return found;
  throw invalidRequest(
    `Claude Code installed ${name}, so update or remove it there. To turn it off here: xagent plugins disable ${name}`,
  );
}

function findInstalled(project: ProjectContext, name: string): Installed {
  const { services } = project;
  const installed = allInstalled(project);
  const isBuiltIn = services.features.some(({ id }) => id === name);
  const found =
    installed.find((plugin) => plugin.name === name) ??
    installed.find(({ manifest }) => !isBuiltIn && manifest?.packageName === name);
  if (found) return found;
  if (isBuiltIn) throw invalidRequest(`${name} is built in, and comes and goes with xagent itself.`);
  const optional = services.features.flatMap(({ id, optional }) => (optional ? id : []));
  const near = nearest(name.toLowerCase(), [...installed.map((plugin) => plugin.name), ...optional]);
  const advice = near ? `Did you mean ${near}?` : "`xagent plugins` lists them.";
  throw new XagentError("not_found", `There is no plugin "${name}". ${advice}`);
}
