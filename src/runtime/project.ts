/** Where a run finds its hooks, servers, skills, profiles and templates. Methods that list them look there too. */

import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { memoize } from "../lib/memoize.ts";
import { realFolder } from "../lib/paths.ts";
import type { Notice } from "../protocol/events.ts";
import type { Boundary, Plugin, RunConfig } from "../protocol/run-config.ts";
import { keyVariables } from "../providers/keys.ts";
import { createBoundary } from "../sandbox/boundary/boundary.ts";
import { CLAUDE_MANIFEST, enabledPlugins } from "./plugins.ts";
import type { RunOptions } from "./run-config.ts";
import type { Services } from "./services.ts";

export interface ProjectContext extends Pick<RunConfig, "kind" | "plugins" | "variant"> {
  services: Services;
  boundary: Boundary;
  /** Where the run starts, if that is known. It may be below the root. */
  workingDirectory?: string | undefined;
  /** A client can attach servers to a session. */
  sessionId?: string | undefined;
  /** As `Run.once`, but a run shares these values with its children and its later slices. */
  once<Value>(make: (project: ProjectContext) => Value): Value;
}

export function projectContext(fields: Omit<ProjectContext, "once">): ProjectContext {
  const project: ProjectContext = { ...fields, once: (make) => once(make) };
  const once = memoize(project);
  return project;
}

/** What a run started in `cwd` would have, before features add to it. */
export function projectContextAt(cwd: string, services: Services): ProjectContext {
  const bare = bareProject(services, boundaryAt(cwd, services), realFolder(cwd));
  return projectContext({ ...bare, boundary: narrowedBoundary(bare), plugins: pluginsOf(bare) });
}

/** A project before its plugins and its narrowed boundary are known. Features find those in it. */
export const bareProject = (services: Services, boundary: Boundary, workingDirectory: string) =>
  projectContext({ kind: "main", services, boundary, workingDirectory, plugins: [], variant: null });

export const pluginsOf = (project: ProjectContext): Plugin[] => [
  ...enabledPlugins(project.services),
  ...project.services.features.flatMap((feature) => feature.plugins?.(project) ?? []),
];

export const narrowedBoundary = (project: ProjectContext) =>
  project.services.features.reduce(
    (boundary, feature) => feature.narrowBoundary?.({ ...project, boundary }) ?? boundary,
    project.boundary,
  );

/** `project` with what features add for a run that has these options. */
export async function withRunOptions(project: ProjectContext, options: RunOptions): Promise<ProjectContext> {
  const { services, plugins } = project;
  return projectContext({ ...project, ...(await configureFeatures({ services, options, plugins, notices: [] })) });
}

/** The boundary that a run started in `cwd` would have. */
export function boundaryAt(cwd: string, services: Services) {
  const userConfig = services.userConfig();
  return createBoundary(realFolder(cwd), services.home, userConfig, keyVariables(userConfig));
}

export const Cwd = z.string().min(1).default(".").describe("A folder of the project. By default, the process's own.");

/** For a method that lists what the next run would have. */
export const ProjectParams = z.strictObject({
  cwd: Cwd,
  variant: z.string().optional().describe("As in `sessions.run`. By default, the one in config.json."),
});

/** What a feature's `configure` is told. */
export interface ConfigRequest {
  services: Services;
  /** As the caller gave them, with the session's settings filled in. */
  options: RunOptions;
  /** The installed plugins that are on. */
  plugins: Plugin[];
  /** For a run that continues another. What a feature does not set again stays as it is here. */
  previous?: RunConfig;
  notices: Notice[];
}

export async function configureFeatures(request: ConfigRequest): Promise<Partial<RunConfig>> {
  const parts: Partial<RunConfig> = {};
  for (const feature of request.services.features)
    if (feature.configure) Object.assign(parts, await feature.configure(request));
  return parts;
}

/** Where hooks, or servers, are declared. */
export interface DeclarationPaths {
  home: string;
  project: string;
  plugin: string[];
  /** The key around the entries. In a Claude Code plugin's manifest it holds them, or names their files. */
  key: string;
}

/** Every launch asks this, and loads the code for hooks or servers only if there may be some. */
export const mayDeclare = ({ boundary, plugins }: ProjectContext, { home, project, plugin, key }: DeclarationPaths) =>
  plugins.some(({ entry }) => entry?.[key]) ||
  [
    join(boundary.home, home),
    join(boundary.root, project),
    ...plugins.flatMap(({ folder }) => [...plugin, CLAUDE_MANIFEST].map((name) => join(folder, name))),
  ].some((path) => existsSync(path));
