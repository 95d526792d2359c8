/** The skills of a project, for the welcome and `doctor`. */

import { dirname } from "node:path";
import type { FoundFile } from "../../protocol/trust.ts";
import { noteOnIgnoredKeys } from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { isSkillKey } from "./files.ts";
import { SkillLibrary } from "./library.ts";

/** A command that is offered as a skill too is listed with the commands. */
export function foundSkills(project: ProjectContext): FoundFile[] {
  const library = new SkillLibrary(project, { commands: false });
  const file = (path: string, more: Partial<FoundFile>) => ({ path, kind: "skill", loaded: 0, problems: [], ...more });
  // A plugin's skill whose name is taken is still loaded, under a longer one.
  const folders = new Set(library.all().map(({ path }) => path && dirname(path)));
  const skills = library.all().flatMap(({ path, overrides }) => {
    if (path === null) return [];
    const replaced = overrides.filter((folder) => folder !== "built-in" && !folders.has(folder));
    return [
      file(path, { loaded: 1, note: noteOnIgnoredKeys(path, project.boundary, isSkillKey) }),
      ...replaced.map((folder) => file(folder, { note: `replaced by ${path}` })),
    ];
  });
  const off = [...library.turnedOff].map(([folder, by]) => file(folder, { note: `turned off in ${by}` }));
  return [...skills, ...off, ...library.problems.map(({ path, problem }) => file(path, { problems: [problem] }))];
}
