import { lstatSync, renameSync, rmSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { realPath } from "../../lib/paths.ts";
import { nearest } from "../../lib/text.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import { RouteProblem } from "../../protocol/routes.ts";
import { defineMethod } from "../../runtime/method.ts";
import { type Installed, installedPlugins, normaliseName, pluginsFolder } from "../../runtime/plugins.ts";
import type { Services } from "../../runtime/services.ts";
import { forgetSwitch, setSwitch } from "../../runtime/switches.ts";
import { forgetDigest } from "../trust/index.ts";
import { fetchPlugin, isGitUrl } from "./fetch.ts";
import { forgetOrigin, listPlugins, originOf, type PluginOrigin, recordOf, setOrigin } from "./records.ts";
import { PluginRecord } from "./schemas.ts";

const Named = z.strictObject({ name: z.string().max(300).describe("As it is listed, or its package's name.") });

export const methods = {
  "plugins.list": defineMethod({
    description: "Lists the installed plugins and the optional built-in features, on or off.",
    params: z.strictObject({ cwd: z.string().optional().describe("Makes no difference: every project has the same.") }),
    result: z.object({ plugins: z.array(PluginRecord), problems: z.array(RouteProblem) }),
    handle: (_params, { services }) => listPlugins(services),
  }),

  "plugins.add": defineMethod({
    description:
      "Copies a plugin into the home and turns it on. None of its code is run. A collision is in `problems`.",
    params: z.strictObject({
      source: z.string().trim().min(1).max(4096).describe("A folder, or a git URL with an optional `#branch`."),
      cwd: z.string().min(1).default(".").describe("Where a relative folder starts."),
    }),
    result: PluginRecord,
    async handle({ source, cwd }, context) {
      const { services } = context;
      const origin: PluginOrigin = isGitUrl(source)
        ? { source: "git", location: source }
        : { source: "folder", location: realPath(source, realPath(cwd)) };
      using fetched = await fetchPlugin(origin, context);
      // Under the store's lock, so that two adds cannot choose one name.
      const name = services.store.transaction(() => {
        const name = freeName(services, fetched.manifest.packageName);
        setOrigin(services, name, origin);
        forgetSwitch(services, name);
        renameSync(fetched.folder, join(pluginsFolder(services.home), name));
        return name;
      });
      return recordOf(services, name);
    },
  }),

  "plugins.update": defineMethod({
    description: "Fetches a plugin again from where it was added. If that fails, the installed one stays.",
    params: Named,
    result: PluginRecord,
    async handle(params, context) {
      const { services } = context;
      const { name } = findInstalled(services, params.name);
      const folder = join(pluginsFolder(services.home), name);
      const origin = originOf(services, name);
      if (!origin) throw invalidRequest(`${name} was put in place by hand. Change it there: ${folder}`);
      using fetched = await fetchPlugin(origin, context);
      services.store.transaction(() => {
        findInstalled(services, name);
        renameSync(folder, fetched.backup);
        renameSync(fetched.folder, folder);
      });
      return recordOf(services, name);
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
      const { name } = findInstalled(services, params.name);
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
      if (!mayBeOnlyCopy) rmSync(backup, { recursive: true, force: true });
      return { name, keptAt: mayBeOnlyCopy ? backup : null };
    },
  }),

  "plugins.enable": defineMethod({
    description: "Turns a plugin or an optional built-in feature on, from the next run.",
    params: Named,
    result: PluginRecord,
    handle: ({ name }, { services }) => setEnabled(services, name, true),
  }),

  "plugins.disable": defineMethod({
    description: "Turns a plugin or an optional built-in feature off, from the next run.",
    params: Named,
    result: PluginRecord,
    handle: ({ name }, { services }) => setEnabled(services, name, false),
  }),
};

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

function setEnabled(services: Services, typed: string, on: boolean) {
  const feature = services.features.find(({ id }) => id === typed);
  if (feature && !feature.optional)
    throw invalidRequest(`${typed} is a required feature: it is always on, and cannot be turned off.`);
  const { name, problem } = feature ? { name: typed, problem: undefined } : findInstalled(services, typed);
  if (on && problem) throw new XagentError("invalid_config", problem);
  setSwitch(services, name, on);
  return recordOf(services, name);
}

function findInstalled(services: Services, name: string): Installed {
  const installed = installedPlugins(services);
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
