/** Where other agents keep their files. xagent reads them in place, and never writes them. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { resolve } from "node:path";
import * as z from "zod";
import { expandTilde, foldersDownTo } from "../../lib/paths.ts";
import { configKey } from "../../runtime/config.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { repositoryOf } from "../../sandbox/git/workspace.ts";

type Kind =
  | "instructions"
  | "rules"
  | "agents"
  | "commands"
  | "skills"
  | "memory"
  | "config"
  | "servers"
  | "settings"
  | "hooks"
  | "plugins"
  | "marketplaces"
  | "commandRules";

interface Agent {
  id: "claude" | "codex";
  /** The person's own folder, and the variable that moves it. */
  folder: string;
  variable: string;
  /** From the person's own folder. A path that starts with `~/` is in that folder when the variable is set. */
  home: Partial<Record<Kind, string[]>>;
  /** From a folder of the project. */
  project: Partial<Record<Kind, string[]>>;
}

/** What an administrator sets for everybody on the machine. */
export const MANAGED = process.platform === "darwin" ? "/Library/Application Support/ClaudeCode" : "/etc/claude-code";

/** Within each list, and between the agents, a later file wins. */
const AGENTS: Agent[] = [
  {
    id: "codex",
    folder: "~/.codex",
    variable: "CODEX_HOME",
    home: {
      instructions: ["AGENTS.md", "AGENTS.override.md"],
      agents: ["agents"],
      commands: ["prompts"],
      skills: ["/etc/codex/skills", "skills"],
      config: ["config.toml"],
      hooks: ["hooks.json", "config.toml"],
      commandRules: ["/etc/codex/rules", "rules"],
    },
    project: {
      instructions: ["AGENTS.override.md"],
      agents: [".codex/agents"],
      skills: [".codex/skills"],
      config: [".codex/config.toml"],
      hooks: [".codex/hooks.json", ".codex/config.toml"],
      commandRules: [".codex/rules"],
    },
  },
  {
    id: "claude",
    folder: "~/.claude",
    variable: "CLAUDE_CONFIG_DIR",
    home: {
      instructions: [`${MANAGED}/CLAUDE.md`, "CLAUDE.md"],
      rules: ["rules"],
      memory: ["projects/<project>/memory/MEMORY.md"],
      agents: ["agents"],
      commands: ["commands"],
      skills: ["skills"],
      servers: ["~/.claude.json"],
      settings: ["settings.json", `${MANAGED}/managed-settings.json`, `${MANAGED}/managed-settings.d`],
      plugins: ["plugins/installed_plugins.json"],
      marketplaces: ["plugins/known_marketplaces.json"],
    },
    project: {
      instructions: ["CLAUDE.md", ".claude/CLAUDE.md", "CLAUDE.local.md"],
      rules: [".claude/rules"],
      agents: [".claude/agents"],
      commands: [".claude/commands"],
      skills: [".claude/skills"],
      settings: [".claude/settings.json", ".claude/settings.local.json"],
    },
  },
];

export interface Location {
  agent: Agent["id"];
  /** `home` is the person's own. `project` comes with the repository, so it is not trusted. */
  source: "home" | "project";
  path: string;
}

export const otherAgentsConfig = configKey("otherAgents", () =>
  z.boolean().meta({
    description:
      "Whether xagent also reads the files of Claude Code and Codex, such as their instructions, skills, hooks and MCP servers.",
    default: true,
  }),
);

/** The files or folders of one kind that exist: the person's own, then those at the project's root. */
export function locationsOf(project: ProjectContext, kind: Kind): Location[] {
  const own = homeLocations(project, kind);
  // When the project is the person's home folder, its files are the person's own.
  const others = folderLocations(project, kind, project.boundary.root);
  return [...own, ...others.filter(({ path }) => own.every((location) => location.path !== path))];
}

/** A trial is the same for everybody, so it has nothing of the person's but what may hold a guard. */
const IN_TRIALS: Kind[] = ["settings", "hooks", "plugins", "commandRules"];

export function homeLocations(project: ProjectContext, kind: Kind): Location[] {
  if (project.boundary.enclosure && !IN_TRIALS.includes(kind)) return [];
  return AGENTS.flatMap(({ id, folder, variable, home }) => {
    const moved = project.services.env[variable];
    const own = expandTilde(moved || folder);
    const paths = (home[kind] ?? []).map((name) =>
      name.startsWith("~/")
        ? resolve(moved ? own : homedir(), name.slice(2))
        : resolve(
            own,
            name.replace("<project>", () => projectName(project)),
          ),
    );
    return existing(project, kind, { agent: id, source: "home" }, paths);
  });
}

/** How Claude Code names a repository's folder among its own. */
const projectName = ({ boundary }: ProjectContext) => repositoryOf(boundary).replace(/[^a-z0-9]/gi, "-");

/** The person's own, then those of each folder from the root down to the working folder. */
export function nestedLocations(project: ProjectContext, kind: Kind): Location[] {
  const { root } = project.boundary;
  const below = foldersDownTo(project.workingDirectory ?? root, root).slice(1);
  return [...locationsOf(project, kind), ...below.flatMap((folder) => folderLocations(project, kind, folder))];
}

export function folderLocations(project: ProjectContext, kind: Kind, folder: string): Location[] {
  return AGENTS.flatMap((agent) => {
    const paths = (agent.project[kind] ?? []).map((name) => `${folder}/${name}`);
    return existing(project, kind, { agent: agent.id, source: "project" }, paths);
  });
}

/** The config is read only if a file exists, so a launch with none pays only for looking. */
function existing(project: ProjectContext, kind: Kind, owner: Omit<Location, "path">, paths: string[]): Location[] {
  // The model may write a skill, in a new folder, and try it in the same run.
  const mayExist = (path: string) => (kind === "skills" && owner.source === "project") || hasFolder(project, path);
  return paths
    .filter((path) => mayExist(path) && existsSync(path) && project.once(isOn))
    .map((path) => ({ ...owner, path }));
}

const knownFolders = () => new Map<string, boolean>();

/** One look at a missing `.claude` answers for all that could be in it. */
function hasFolder(project: ProjectContext, path: string): boolean {
  const folder = /^(.*\/\.?(?:claude|codex|claude-code))\//.exec(path)?.[1];
  return !folder || project.once(knownFolders).getOrInsertComputed(folder, existsSync);
}

const isOn = ({ services }: ProjectContext) => otherAgentsConfig.read(services.userConfig()) ?? true;
