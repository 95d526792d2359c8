/** Finds the skills of a project, and chooses between those that have the same name. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { foldersDownTo } from "../../lib/paths.ts";
import type { Plugin } from "../../protocol/run-config.ts";
import { isClaudePlugin, partPaths, variantFolder } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { folderLocations, homeLocations, type Location, nestedLocations } from "../other-agents/index.ts";
import type { LoadedSkill, SkillCandidate } from "./files.ts";
import pluginAuthoring from "./plugin-authoring.md" with { type: "text" };
import type { Skill, SkillList } from "./schemas.ts";

/** The skills of a project. Each is read once, when it is first asked for. */
export class SkillLibrary {
  /** Only those of the skills that have been read so far. */
  readonly problems: SkillList["problems"] = [];
  /** The skills that another agent's settings turn off, each with that settings file. */
  readonly turnedOff = new Map<string, string>();
  /** By name. Of those with one name, the first that loads wins. */
  readonly #candidates: Map<string, SkillCandidate[]>;
  /** Plugins' skills, by `prefix:name`. */
  readonly #qualified = new Map<string, SkillCandidate[]>();
  readonly #read = new Map<string, LoadedSkill | undefined>();

  /** `entered` are more folders of the project whose skills count. With `commands`, Claude Code's are skills too. */
  constructor(project: ProjectContext, { entered = new Set<string>(), commands = true } = {}) {
    const all = [...(commands ? commandFolders(project) : []), ...skillFolders(project, entered)];
    // In the person's own home folder, the project's sources are the home's too.
    const onDisk = [...new Map(all.map((folder) => [folder.path, folder])).values()]
      .filter(({ path }) => existsSync(path))
      .reverse()
      .flatMap((folder) => {
        // Most launches have no folder of skills, and a prompt section cannot wait for an `import()`.
        const { candidatesIn }: typeof import("./files.ts") = require("./files.ts");
        const candidates = candidatesIn(folder, project, this.problems, this.turnedOff);
        const prefix = folder.plugin?.prefix;
        for (const one of prefix ? candidates : []) this.#qualified.getOrInsert(`${prefix}:${one.name}`, [one]);
        return candidates;
      });
    this.#candidates = Map.groupBy([...onDisk, BUILT_IN_SKILL], ({ name }) => name);
    // One whose name another skill has taken is listed under its longer name.
    for (const [name, [one] = []] of this.#qualified) {
      if (one && this.#candidates.get(one.name)?.[0]?.folder !== one.folder)
        this.#candidates.set(name, [{ ...one, read: () => ({ ...one.read(), name }) }]);
    }
  }

  /** Those of the source with the highest priority first. A name may turn out to give no skill. */
  get names(): string[] {
    return [...this.#candidates.keys()];
  }

  has(name: string): boolean {
    return this.#candidates.has(name) || this.#qualified.has(name);
  }

  get(name: string): LoadedSkill | undefined {
    return this.#read.getOrInsertComputed(name, () =>
      this.#firstThatLoads(this.#candidates.get(name) ?? this.#qualified.get(name) ?? []),
    );
  }

  all(): LoadedSkill[] {
    return this.names.flatMap((name) => this.get(name) ?? []);
  }

  /** For a name that `get` found nothing for. */
  whyMissing(name: string): string {
    const folder = this.#candidates.get(name)?.[0]?.folder;
    const broken = this.problems.find(({ path }) => path === folder);
    return broken ? `${broken.path} could not be loaded. ${broken.problem}` : "No such skill is installed.";
  }

  #firstThatLoads(candidates: SkillCandidate[]): LoadedSkill | undefined {
    for (const [index, { folder, read }] of candidates.entries()) {
      try {
        return { ...read(), overrides: candidates.slice(index + 1).map(({ folder }) => folder) };
      } catch (error) {
        this.problems.push({ path: folder, problem: messageOf(error) });
      }
    }
    return undefined;
  }
}

export interface SkillFolder extends Pick<Skill, "source"> {
  path: string;
  plugin?: Plugin;
  /** Set for another agent's folder. */
  agent?: Location["agent"];
  /** It holds Claude Code's commands, each a skill of one file. */
  hasCommands?: boolean;
}

function commandFolders(project: ProjectContext): SkillFolder[] {
  const ofPlugins = project.plugins
    .filter(isClaudePlugin)
    .flatMap((plugin) => partPaths(plugin, "commands").map((path) => ({ source: "plugin" as const, plugin, path })));
  const others = nestedLocations(project, "commands").filter(({ agent }) => agent === "claude");
  return [...ofPlugins, ...others].map((folder) => ({ ...folder, agent: "claude", hasCommands: true }));
}

/** The folders that may hold skills. A later one wins. */
function skillFolders(project: ProjectContext, entered: Set<string>): SkillFolder[] {
  const { boundary, plugins, variant, workingDirectory = boundary.root } = project;
  const { home, root, enclosure } = boundary;
  const within = (source: Skill["source"], ...folders: string[]) =>
    folders.map((folder) => ({ source, path: join(folder, "skills") }));
  const inProject = (folder: string) => [
    ...folderLocations(project, "skills", folder),
    ...within("project", join(folder, ".agents")),
  ];
  return [
    ...plugins.flatMap((plugin) =>
      partPaths(plugin, "skills").map((path) => ({ source: "plugin" as const, plugin, path })),
    ),
    // They come in the middle of a run, so they replace no skill of the person's or the project's.
    ...[...entered].flatMap(inProject),
    ...homeLocations(project, "skills"),
    ...(enclosure ? [] : within("home", join(homedir(), ".agents"), home)),
    ...foldersDownTo(workingDirectory, root).flatMap(inProject),
    ...within("project", join(root, ".xingular")),
    ...(variant ? within("variant", variantFolder(home, variant)) : []),
  ];
}

/** Its description is in every session's first request. */
const BUILT_IN_SKILL: SkillCandidate = {
  name: "plugin-authoring",
  folder: "built-in",
  read: () => ({
    name: "plugin-authoring",
    description: "Write a skill, prompt template, profile or plugin for this agent.",
    text: pluginAuthoring,
    source: "built-in",
    plugin: null,
    path: null,
    manual: false,
  }),
};
