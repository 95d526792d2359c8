import type { Feature, Run } from "../../runtime/feature.ts";
import { type DeclarationPaths, mayDeclare, type ProjectContext, pluginsOf } from "../../runtime/project.ts";
import { otherHookFiles } from "./other-agents.ts";

const PATHS: DeclarationPaths = {
  home: "hooks.json",
  project: ".xingular/hooks.json",
  plugin: ["hooks.json", "hooks/hooks.json"],
  key: "hooks",
};

/** Not optional: a repository's profile could otherwise give a subagent a way round the person's guards. */
export const hooks = {
  id: "hooks",
  needsTrust: (project) => project.once(readHooks)?.needsTrust,
  foundFiles: (project) => project.once(readHooks)?.found() ?? [],
  attach(run) {
    const hooks = hooksOf(run);
    return hooks && load().attachHooks(run, hooks);
  },
  release: (sessionId) => (sessionId ? undefined : loaded?.finishBackgroundHooks()),
} satisfies Feature;

/** Hooks apply to the model's work: not to a command that the person typed, nor to a special run that has no tools. */
const hooksOf = ({ task, config, project }: Run) =>
  task === "call" || (config.kind !== "main" && config.tools.length === 0) ? undefined : project.once(readHooks);

export function readHooks(own: ProjectContext) {
  // A trial has none of the person's plugins, but one of them may hold a guard.
  const installed = own.boundary.enclosure ? pluginsOf(own) : [];
  const project = { ...own, plugins: [...installed, ...own.plugins] };
  const others = otherHookFiles(own);
  return others.length > 0 || mayDeclare(project, PATHS)
    ? load().loadHooks(project, PATHS, others, own.plugins)
    : undefined;
}

// `attach` cannot wait for an `import()`, and most launches have no hooks.
let loaded: typeof import("./events.ts") | undefined;
const load = (): NonNullable<typeof loaded> => (loaded ??= require("./events.ts"));
