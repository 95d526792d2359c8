import { existsSync } from "node:fs";
import { messageOf } from "../../lib/errors.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { BUILT_IN_SKILLS } from "./built-in.ts";
import type { Candidate, LoadedSkill } from "./files.ts";
import type { SkillList } from "./schemas.ts";
import { skillFolders } from "./sources.ts";

/** The skills of one set-up. Each is read when it is first asked for, and once. */
export class SkillLibrary {
  /** Of what has been read so far. */
  readonly problems: SkillList["problems"] = [];
  /** By name, the strongest first. */
  readonly #candidates: Map<string, Candidate[]>;
  readonly #read = new Map<string, LoadedSkill | undefined>();

  constructor(project: ProjectContext) {
    // In the person's own home folder, the project's sources are the home's too.
    const folders = [...new Map(skillFolders(project).map((folder) => [folder.path, folder])).values()];
    const onDisk = folders
      .filter(({ path }) => existsSync(path))
      .reverse()
      .flatMap((folder) => {
        const { candidatesIn }: typeof import("./files.ts") = require("./files.ts");
        return candidatesIn(folder, project.boundary, this.problems);
      });
    this.#candidates = Map.groupBy([...onDisk, ...BUILT_IN_SKILLS], ({ name }) => name);
  }

  /** Those of the strongest source first. A name may turn out to give no skill. */
  get names(): string[] {
    return [...this.#candidates.keys()];
  }

  has(name: string): boolean {
    return this.#candidates.has(name);
  }

  get(name: string): LoadedSkill | undefined {
    return this.#read.getOrInsertComputed(name, () => this.#firstThatLoads(this.#candidates.get(name) ?? []));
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

  #firstThatLoads(candidates: Candidate[]): LoadedSkill | undefined {
    for (const [place, { folder, read }] of candidates.entries()) {
      try {
        return { ...read(), overrides: candidates.slice(place + 1).map(({ folder }) => folder) };
      } catch (error) {
        this.problems.push({ path: folder, problem: messageOf(error) });
      }
    }
    return undefined;
  }
}
