import type { Feature, Run } from "../../runtime/feature.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { locationsOf, settingsFiles } from "../other-agents/index.ts";

/** Claude Code's and Codex's deny and ask rules. Not optional: a profile must not give a subagent a way round them. */
export const permissionRules = {
  id: "permission-rules",
  narrowBoundary(project) {
    const files = project.once(readRules);
    return files ? load().narrowBoundary(project.boundary, files) : project.boundary;
  },
  attach(run) {
    const files = rulesOf(run);
    return files && load().attachRules(run, files);
  },
  foundFiles: (project) => project.once(readRules)?.map(load().asFound) ?? [],
} satisfies Feature;

/** Rules apply to the model's work: not to a command that the person typed, nor to a special run that has no tools. */
const rulesOf = ({ task, config, project }: Run) =>
  task === "call" || (config.kind !== "main" && config.tools.length === 0) ? undefined : project.once(readRules);

export function readRules(project: ProjectContext) {
  const inSettings = settingsFiles(project).some(
    ({ json, problem }) => problem || /"(deny|ask)":(?!\[\])/i.test(JSON.stringify(json)),
  );
  return inSettings || locationsOf(project, "commandRules").length > 0 ? load().ruleFiles(project) : undefined;
}

// The callers cannot wait for an `import()`, and most launches have no rules.
export const load = (): typeof import("./enforce.ts") => require("./enforce.ts");
