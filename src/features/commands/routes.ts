/** Every command that works in one set-up. Listing, help, completion and dispatch all read what this gives. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import type { Route, RouteProblem, Routes } from "../../protocol/routes.ts";
import type { Boundary, Plugin } from "../../protocol/run-config.ts";
import { installedPlugins, manifestNow, partPaths } from "../../runtime/plugins.ts";
import type { Setup } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { enabledFeatures, isFeatureOn, turnedOff } from "../../runtime/switches.ts";
import { builtInCommands } from "../../ui/slash-commands.ts";
import { SkillLibrary } from "../skills/library.ts";
import { type Claim, settleClaims, settleOffers } from "./claims.ts";
import { type Offer, templatesIn } from "./templates.ts";

export function routesOf(services: Services, setup: Setup): Routes {
  const routes = prefixedRoutes(services, setup);
  const declared = builtInCommands(services.features);
  const reservedNames = declared.flatMap(({ route, aliases }) => [route.name, ...aliases]);
  settleOffers(bareTemplates(setup.sandbox, routes.problems), [], routes, reservedNames);
  const prefixed = new Set(routes.commands.flatMap(({ name, kind }) => (kind === "built-in" ? name : [])));
  const builtIn = declared.filter(({ route: { name }, feature }) =>
    name.includes(":") ? prefixed.has(name) : isFeatureOn(services, feature),
  );
  const templates = routes.commands.filter(({ kind }) => kind === "template");
  return {
    commands: [...builtIn.map(({ route }) => route), ...templates, ...skillRoutes(setup)],
    problems: routes.problems,
    unavailable: { ...switchedOff(services, setup), ...routes.unavailable },
  };
}

/** Those of the plugins and of the built-in features. */
export function prefixedRoutes(services: Services, { plugins, sandbox }: Omit<Setup, "variant">): Routes {
  const unread: RouteProblem[] = [];
  const routes = settleClaims([
    ...featureClaims(services),
    ...plugins.map((plugin) => pluginClaim(plugin, sandbox, unread)),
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
    offers: routes.map((route) => ({ ...route, name: route.name.slice(prefix.length + 1) })),
  }));
}

function pluginClaim({ name, prefix, folder }: Plugin, boundary: Boundary, problems: RouteProblem[]): Claim {
  const offers = partPaths(folder, "commands").flatMap((path) =>
    templatesIn(path, name, boundary, (problem) => problems.push({ problem, path, owners: [name] })),
  );
  return {
    owner: name,
    prefix,
    // A manifest may list a file that its folder gives anyway.
    offers: [...new Map(offers.map((offer) => [offer.path, offer])).values()],
    defaultPrompt: manifestNow(folder)?.defaultPrompt,
  };
}

/** A later folder's template replaces an earlier one's. */
function bareTemplates(boundary: Boundary, problems: RouteProblem[]): Offer[] {
  const folders = [
    ["home", join(boundary.home, "prompts")],
    ["project", join(boundary.root, ".claude", "commands")],
    ["project", join(boundary.root, ".xingular", "prompts")],
  ] as const;
  const byName = folders
    .filter(([, path]) => existsSync(path))
    .map(([source, path]) =>
      templatesIn(path, source, boundary, (problem) => problems.push({ problem, path, owners: [] })),
    )
    .flatMap((offers) => [...Map.groupBy(offers, ({ name }) => name)]);
  return [...new Map(byName).values()].flat();
}

const skillRoutes = (setup: Setup): Route[] =>
  new SkillLibrary(setup).all().map(({ name, description, source, plugin, path }) => ({
    name: `skill:${name}`,
    description,
    args: "[request]",
    kind: "skill",
    source: plugin ?? source,
    path,
  }));

/** What is off claims nothing, but whoever types its command is told how to turn it on. */
function switchedOff(services: Services, { plugins }: Setup): Routes["unavailable"] {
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
