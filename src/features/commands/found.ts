/** The templates of a project, for the welcome and `doctor`. */

import type { FoundFile } from "../../protocol/trust.ts";
import { noteOnIgnoredKeys } from "../../runtime/markdown-files.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { templateRoutes } from "./routes.ts";
import { isTemplateKey } from "./templates.ts";

export function foundTemplates(project: ProjectContext): FoundFile[] {
  const { commands, problems, replaced } = templateRoutes(project.services, project);
  const file = (path: string, more: Partial<FoundFile>) => ({
    path,
    kind: "command",
    loaded: 0,
    problems: [],
    ...more,
  });
  return [
    ...commands.flatMap(({ name, path }) => {
      if (path === null || name.endsWith(":")) return [];
      const note = [`/${name}`, noteOnIgnoredKeys(path, project.boundary, isTemplateKey)].filter(Boolean).join("; ");
      return file(path, { loaded: 1, note });
    }),
    ...replaced.map(({ name, path }) => file(path ?? name, { note: `replaced by another /${name}` })),
    ...problems.map(({ path, owners, problem }) =>
      file(path ?? (owners.join(", ") || "commands"), { problems: [problem] }),
    ),
  ];
}
