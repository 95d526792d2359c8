import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { memoize } from "../lib/memoize.ts";
import { realFolder } from "../lib/paths.ts";
import type { Notice } from "../protocol/events.ts";
import type { Boundary, Plugin, RunConfig } from "../protocol/run-config.ts";
import { keyVariables } from "../providers/keys.ts";
import { createBoundary } from "../sandbox/boundary/boundary.ts";
import { enabledPlugins } from "./plugins.ts";
import type { RunOptions } from "./run-config.ts";
import type { Services } from "./services.ts";

/** Where a run finds its hooks, servers, skills, profiles and templates. */
export interface ProjectContext extends Pick<RunConfig, "kind" | "plugins" | "variant"> {
  services: Services;
  boundary: Boundary;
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

/** Where one kind of entry is declared. */
export interface Layout {
  home: string;
  project: string;
  plugin: string[];
  /** The key around the entries. In a Claude Code plugin's manifest it holds them, or names their files. */
  key: string;
}

export const CLAUDE_MANIFEST = ".claude-plugin/plugin.json";

/** Every launch asks this, and loads the code that reads the files only on a yes. */
export const mayDeclare = ({ boundary, plugins }: ProjectContext, { home, project, plugin }: Layout) =>
  [
    join(boundary.home, home),
    join(boundary.root, project),
    ...plugins.flatMap(({ folder }) => [...plugin, CLAUDE_MANIFEST].map((name) => join(folder, name))),
  ].some((path) => existsSync(path));

/** What a run started in `cwd` would have. */
export const projectContextAt = (cwd: string, services: Services): ProjectContext =>
  projectContext({
    kind: "main",
    services,
    boundary: boundaryAt(cwd, services),
    plugins: enabledPlugins(services),
    variant: null,
  });

export const Cwd = z.string().min(1).default(".").describe("A folder of the project. By default, the process's own.");

/** The boundary that a run started there would have, so that both see the same files. */
export function boundaryAt(cwd: string, services: Services) {
  const userConfig = services.userConfig();
  return createBoundary(realFolder(cwd), services.home, userConfig, keyVariables(userConfig));
}

// Where a run finds its profiles, skills and templates. A method that lists them looks where the next run would.

export type Setup = Pick<RunConfig, "sandbox" | "plugins" | "variant">;

export const Place = z.strictObject({
  cwd: Cwd,
  variant: z.string().optional().describe("As in `sessions.run`. By default, the one in config.json."),
});

export async function setupAt({ cwd, variant }: z.output<typeof Place>, services: Services): Promise<Setup> {
  const plugins = enabledPlugins(services);
  const added = await configureFeatures({ services, options: { variant }, plugins, notices: [] });
  return { sandbox: boundaryAt(cwd, services), plugins: added.plugins ?? plugins, variant: added.variant ?? null };
}

/** What a feature's `configure` is told. */
export interface ConfigRequest {
  services: Services;
  /** As the caller gave them, with the session's settings filled in. */
  options: RunOptions;
  /** The installed plugins that are on. */
  plugins: Plugin[];
  /** For a run that continues another. What a feature does not give anew stays as it is here. */
  previous?: RunConfig;
  notices: Notice[];
}

export async function configureFeatures(request: ConfigRequest): Promise<Partial<RunConfig>> {
  const parts: Partial<RunConfig> = {};
  for (const feature of request.services.features)
    if (feature.configure) Object.assign(parts, await feature.configure(request));
  return parts;
}
