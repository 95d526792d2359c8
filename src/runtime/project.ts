import { existsSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { pinVariant } from "../features/variants/pin.ts";
import { realFolder } from "../lib/paths.ts";
import type { Boundary, Plugin, RunConfig } from "../protocol/run-config.ts";
import { keyVariables } from "../providers/keys.ts";
import { createBoundary } from "../sandbox/boundary/boundary.ts";
import { enabledPlugins } from "./plugins.ts";
import type { Run } from "./run/run.ts";
import type { Services } from "./services.ts";

/** All that decides which hooks and servers a run has. */
export interface ProjectContext {
  services: Services;
  boundary: Boundary;
  plugins: Plugin[];
  /** A client can attach servers to a session. */
  sessionId?: string | undefined;
}

export const projectContextOf = ({ services, config, sessionId }: Run): ProjectContext => ({
  services,
  boundary: config.sandbox,
  plugins: config.plugins,
  sessionId,
});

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
export const projectContextAt = (cwd: string, services: Services): ProjectContext => ({
  services,
  boundary: boundaryAt(cwd, services),
  plugins: enabledPlugins(services),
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

export const setupAt = async ({ cwd, variant }: z.output<typeof Place>, services: Services): Promise<Setup> => ({
  sandbox: boundaryAt(cwd, services),
  ...(await pinVariant(services, variant ?? services.userConfig().variant, enabledPlugins(services))),
});
