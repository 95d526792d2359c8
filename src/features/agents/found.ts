/** The profile files of a project, for the welcome and `doctor`. */

import type { FoundFile } from "../../protocol/trust.ts";
import { noteOnIgnoredKeys } from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { loadProfiles } from "./profiles.ts";
import { isProfileKey } from "./restrictions.ts";

export function foundProfiles(project: ProjectContext): FoundFile[] {
  const { profiles, problems, replaced = [] } = loadProfiles(project);
  const file = (path: string, more: Partial<FoundFile>) => ({ path, kind: "agent", loaded: 0, problems: [], ...more });
  return [
    ...profiles.flatMap(({ path, warnings }) => {
      if (path === null) return [];
      const notes = [noteOnIgnoredKeys(path, project.boundary, isProfileKey), warnings.join(" ")];
      return file(path, { loaded: 1, note: notes.filter(Boolean).join("; ") || undefined });
    }),
    ...replaced.map((path) => file(path, { note: "replaced by another profile of its name" })),
    ...problems.map(({ path, problem }) => file(path, { problems: [problem] })),
  ];
}
