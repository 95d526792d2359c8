/** Lists every slash command that works in one project. Help, completion and dispatch all read this list. */
import { existsSync } from "node:fs";
import { join } from "node:path";
import { typedName } from "../../lib/text.ts";
import { describeProblem, type Route, type RouteProblem, type Routes } from "../../protocol/routes.ts";
import type { Boundary, Plugin } from "../../protocol/run-config.ts";
import { nestedNameOf } from "../../runtime/markdown-files.ts";
import { installedPlugins, partPaths, tryReadManifest } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { enabledFeatures, isFeatureOn, turnedOff } from "../../runtime/switches.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import { nestedLocations } from "../other-agents/index.ts";
import { SkillLibrary } from "../skills/index.ts";
import { type TemplateCandidate, templatesIn } from "./templates.ts";

export function routesOf(services: Services, project: ProjectContext): Routes {
  const routes = templateRoutes(services, project);
  const declared = builtInCommands(services.features);
  const prefixed = new Set(routes.commands.flatMap(({ name, kind }) => (kind === "built-in" ? name : [])));
  const templates = routes.commands.filter(({ kind }) => kind === "template");
  const isReplaced = (name: string) => `/${name}` in routes.unavailable || templates.some((own) => own.name === name);
  const builtIn = declared
    .filter(({ route: { name }, feature }) =>
      name.includes(":") ? prefixed.has(name) : isFeatureOn(services, feature),
    )
    .filter(({ route, replaceable }) => !(replaceable && isReplaced(route.name)));
  return {
    commands: [...builtIn.map(({ route }) => route), ...templates, ...skillRoutes(project)],
    problems: routes.problems,
    unavailable: { ...switchedOff(services, project), ...routes.unavailable },
  };
}

/** The prefixed commands, and the templates of the person and the project. A later folder's replaces an earlier one's. */
export function templateRoutes(services: Services, project: ProjectContext) {
  const routes = prefixedRoutes(services, project);
  const reservedNames = builtInCommands(services.features).flatMap(({ route, aliases, replaceable }) =>
    replaceable ? [] : [route.name, ...aliases],
  );
  const taken = [...reservedNames, ...routes.commands.map(({ name }) => name)];
  const byFolder = bareTemplates(project, taken, routes.problems);
  const byName = new Map(byFolder.flatMap((candidates) => [...Map.groupBy(candidates, ({ name }) => name)]));
  addCandidates([...byName.values()].flat(), [], routes, reservedNames);
  return { ...routes, replaced: byFolder.flat().filter((one) => !byName.get(one.name)?.includes(one)) };
}

/** Those of the plugins and of the built-in features. */
export function prefixedRoutes(
  services: Services,
  { plugins, boundary }: Pick<ProjectContext, "plugins" | "boundary">,
) {
  const unread: RouteProblem[] = [];
  const routes = resolveClaims([
    ...featureClaims(services),
    ...plugins.map((plugin) => pluginClaim(plugin, boundary, unread)),
  ]);
  return { ...routes, problems: [...routes.problems, ...unread] };
}

function featureClaims(services: Services): Claim[] {
  const prefixed = builtInCommands(enabledFeatures(services)).flatMap(({ route }) =>
    route.name.includes(":") ? route : [],
  );
  return [...Map.groupBy(prefixed, ({ name }) => name.replace(/:.*/, ""))].map(([prefix, routes]) => ({
    owner: routes[0]?.source ?? prefix,
    prefix,
    candidates: routes.map((route) => ({ ...route, name: route.name.slice(prefix.length + 1) })),
  }));
}

function pluginClaim({ name, prefix, ...files }: Plugin, boundary: Boundary, problems: RouteProblem[]): Claim {
  const candidates = partPaths(files, "commands").flatMap((path) => {
    const found = templatesIn(path, name, boundary, (problem) => problems.push({ problem, path, owners: [name] }));
    // Files of one name in different subfolders are told apart as Claude Code does it.
    const isShared = (one: TemplateCandidate) => found.some((other) => other !== one && other.name === one.name);
    return found.map((one) => (one.path && isShared(one) ? { ...one, name: nestedNameOf(one.path, path) } : one));
  });
  return {
    owner: name,
    prefix,
    // A manifest may list a file that its folder gives anyway.
    candidates: [...new Map(candidates.map((candidate) => [candidate.path, candidate])).values()],
    defaultPrompt: tryReadManifest(files)?.defaultPrompt,
  };
}

/** By folder. Another agent's template keeps its name there, and gets that agent's prefix if the name is `taken`. */
function bareTemplates(project: ProjectContext, taken: string[], problems: RouteProblem[]): TemplateCandidate[][] {
  const { boundary } = project;
  const others = nestedLocations(project, "commands");
  const folders = Object.entries({
    home: join(boundary.home, "prompts"),
    project: join(boundary.root, ".xingular", "prompts"),
  }).flatMap(([source, path]) => [
    ...others.filter((other) => other.source === source),
    ...(existsSync(path) ? [{ source, path, agent: undefined }] : []),
  ]);
  return folders.map(({ source, path, agent }) => {
    const nameOf = (file: string) => {
      const name = (agent === "codex" ? "prompts:" : "") + nestedNameOf(file, path);
      return taken.includes(name) || name.startsWith("skill:") ? `${agent}:${name}` : name;
    };
    return templatesIn(
      path,
      source,
      boundary,
      (problem) => problems.push({ problem, path, owners: [] }),
      agent && nameOf,
    );
  });
}

const skillRoutes = (project: ProjectContext): Route[] =>
  new SkillLibrary(project, { commands: false }).all().map(({ name, description, source, plugin, path }) => ({
    name: `skill:${name}`,
    description,
    args: "[request]",
    kind: "skill",
    source: plugin ?? source,
    path,
  }));

/** What is off claims nothing, but whoever types its command is told how to turn it on. */
function switchedOff(services: Services, { plugins }: ProjectContext): Routes["unavailable"] {
  const ofFeatures = builtInCommands(services.features).flatMap(({ route, feature }) =>
    isFeatureOn(services, feature) ? [] : [[`/${route.name}`, turnedOff(feature.id)]],
  );
  const ofPlugins = installedPlugins(services).flatMap(({ name, manifest }) =>
    manifest && plugins.every(({ prefix }) => prefix !== manifest.prefix)
      ? [[`/${manifest.prefix}:*`, turnedOff(name)]]
      : [],
  );
  return Object.fromEntries([...ofFeatures, ...ofPlugins]);
}

// When two claim one name, neither gets it. So the order of the claims never matters.

/** A plugin's or a built-in feature's claim to a prefix. Its candidates are named without it. */
interface Claim {
  owner: string;
  prefix: string;
  candidates: TemplateCandidate[];
  defaultPrompt?: string | undefined;
}

const sortedGroups = <Item>(items: Item[], keyOf: (item: Item) => string) =>
  [...Map.groupBy(items, keyOf)].sort(([a], [b]) => (a < b ? -1 : 1));

function refuse(routes: Routes, name: string, problem: string, owners: string[], path: string | null = null) {
  routes.problems.push({ problem, path, owners });
  routes.unavailable[`/${name}`] = describeProblem({ path, problem });
}

export function resolveClaims(claims: Claim[]): Routes {
  const routes: Routes = { commands: [], problems: [], unavailable: {} };
  for (const [prefix, sameName] of sortedGroups(claims, ({ prefix }) => prefix)) {
    const owners = sameName.map(({ owner }) => owner).sort();
    const who = owners.join(" and ");
    const advice = "set another harness.commandPrefix in its package.json.";
    if (prefix === "skill") {
      const problem = `The prefix ${prefix} is reserved, so the commands of ${who} do not work. To use them, ${advice}`;
      routes.problems.push({ problem, path: null, owners });
    } else if (sameName.length > 1) {
      const problem = `${who} claim the prefix ${prefix}, so no /${prefix}: command works. Disable one, or ${advice}`;
      refuse(routes, `${prefix}:*`, problem, owners);
    } else for (const claim of sameName) addClaim(claim, routes);
  }
  return routes;
}

function addClaim({ owner, prefix, candidates, defaultPrompt }: Claim, routes: Routes) {
  const prefixed = candidates.map((candidate) => ({ ...candidate, name: `${prefix}:${candidate.name}` }));
  addCandidates(prefixed, [owner], routes);
  if (defaultPrompt === undefined) return;
  const wanted = `${prefix}:${typedName(defaultPrompt.replace(/\.md$/i, ""))}`;
  const template = routes.commands.find(({ name }) => name === wanted);
  if (template) routes.commands.push({ ...template, name: `${prefix}:` });
  else {
    const problem = `The harness.defaultPrompt of ${owner}, "${defaultPrompt}", is not the name of exactly one working template of its own. Correct it.`;
    refuse(routes, `${prefix}:`, problem, [owner]);
  }
}

/** None of the candidates takes priority over another. */
function addCandidates(
  candidates: TemplateCandidate[],
  owners: string[],
  routes: Routes,
  reservedNames: string[] = [],
) {
  for (const [name, sameName] of sortedGroups(candidates, ({ name }) => name)) {
    if (sameName.length > 1) {
      const paths = sameName.map(({ path }) => path).sort();
      const problem = `${owners[0] ?? "A folder"} claims /${name} more than once, in ${paths.join(" and ")}. Rename all but one.`;
      refuse(routes, name, problem, owners);
      continue;
    }
    for (const { problem, ...route } of sameName) {
      const reserved = reservedNames.includes(name) && `/${name} is reserved for a built-in command. Rename the file.`;
      const why = reserved || problem;
      if (why) refuse(routes, name, why, owners, route.path);
      else routes.commands.push(route);
    }
  }
}
