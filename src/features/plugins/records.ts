/** Describes the installed plugins and the optional features, and remembers where each plugin came from. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import { XagentError } from "../../protocol/errors.ts";
import { describeProblem, type RouteProblem } from "../../protocol/routes.ts";
import { enabledPlugins, type Installed, installedPlugins, partPaths } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { isFeatureOn, isSwitchedOn } from "../../runtime/switches.ts";
import { prefixedRoutes } from "../commands/index.ts";
import { claudePlugins } from "./claude-code.ts";
import { PluginRecord } from "./schemas.ts";

type Facts = Omit<PluginRecord, "commands" | "problems">;

/** xagent's own, then Claude Code's. */
export const allInstalled = (project: ProjectContext) => [
  ...installedPlugins(project.services),
  ...claudePlugins(project).plugins,
];

export function listPlugins(project: ProjectContext): { plugins: PluginRecord[]; problems: RouteProblem[] } {
  const { services } = project;
  const installed = allInstalled(project);
  const routes = prefixedRoutes(services, { ...project, plugins: enabledPlugins(services, installed) });
  const problems = [
    ...installed.flatMap(({ name, folder, problem }) => (problem ? { problem, path: folder, owners: [name] } : [])),
    ...routes.problems,
  ];
  const plugins = [...installed.map((plugin) => installedFacts(services, plugin)), ...featureFacts(services)].map(
    (facts) => ({
      ...facts,
      commands: routes.commands.flatMap(({ name, source }) => (source === facts.name ? name : [])),
      problems: problems.filter(({ owners }) => owners.includes(facts.name)).map(describeProblem),
    }),
  );
  return services.redactor.redactDeep({ plugins, problems });
}

export function recordOf(project: ProjectContext, name: string): PluginRecord {
  const record = listPlugins(project).plugins.findLast((plugin) => plugin.name === name);
  if (!record) throw new XagentError("not_found", `${name} was removed meanwhile.`);
  return record;
}

const featureFacts = (services: Services): Facts[] =>
  services.features
    .filter(({ optional }) => optional)
    .map((feature) => ({
      name: feature.id,
      description: feature.description ?? "",
      enabled: isFeatureOn(services, feature),
      source: "built-in",
      origin: null,
      version: null,
      folder: null,
      prefix: null,
      parts: [],
      unsupported: [],
    }));

function installedFacts(services: Services, { name, folder, entry, manifest }: Installed): Facts {
  const origin = originOf(services, name);
  const hasFile = (...paths: string[]) => paths.some((path) => existsSync(join(folder, path)));
  const has: Record<Facts["parts"][number], unknown> = {
    prompts: partPaths({ folder, entry }, "commands")[0],
    skills: partPaths({ folder, entry }, "skills")[0],
    agents: partPaths({ folder, entry }, "agents")[0],
    hooks: manifest?.declares.hooks || hasFile("hooks.json", "hooks/hooks.json"),
    mcp: manifest?.declares.mcp || hasFile("mcp.json", ".mcp.json"),
  };
  return {
    name,
    description: manifest?.description ?? "",
    enabled: manifest !== undefined && isSwitchedOn(services, name),
    source: entry ? "claude-code" : (origin?.source ?? "manual"),
    origin: origin ? [origin.plugin ?? [], origin.location].flat().join("@") : null,
    version: manifest?.version ?? null,
    folder,
    prefix: manifest?.prefix ?? null,
    parts: PluginRecord.shape.parts.element.options.filter((part) => has[part]),
    unsupported: manifest?.unsupported() ?? [],
  };
}

/** Where a plugin was added from, and is updated from. */
export interface PluginOrigin {
  source: "folder" | "git";
  location: string;
  /** Set when `location` is a marketplace: its name there. */
  plugin?: string | undefined;
}

const keyOf = (name: string) => `plugin-origin:${name}`;

export function originOf({ store }: Services, name: string): PluginOrigin | undefined {
  const stored = store.settings.get(keyOf(name));
  return stored === undefined ? undefined : JSON.parse(stored);
}

export const setOrigin = ({ store }: Services, name: string, origin: PluginOrigin) =>
  store.settings.set(keyOf(name), JSON.stringify(origin));

export const forgetOrigin = ({ store }: Services, name: string) => store.settings.remove(keyOf(name));
