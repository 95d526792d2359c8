import type { Feature, Run } from "../../runtime/feature.ts";
import { enabledPlugins } from "../../runtime/plugins.ts";
import type { ProjectContext } from "../../runtime/project.ts";
import { mayDeclare } from "../trust/index.ts";
import { LAYOUT } from "./layout.ts";
import type { Hook } from "./load.ts";
import type { LoadedHooks } from "./run-hooks.ts";

let code: typeof import("./run-hooks.ts") | undefined;
const load = (): NonNullable<typeof code> => (code ??= require("./run-hooks.ts"));

/** Read once for a run, its children and its later slices. */
function readHooks(project: ProjectContext): LoadedHooks | undefined {
  const { kind, boundary, plugins, services } = project;
  // A trial has none of the person's plugins, but one may hold a guard.
  const site = { ...project, plugins: [...(boundary.enclosure ? enabledPlugins(services) : []), ...plugins] };
  // A probe measures its variant, hooks and all. For the rest, xagent's own runs have only the guards.
  const attends = ({ event, origin }: Hook) =>
    kind === "main" || event === "PreToolUse" || (kind === "probe" && plugins.some((own) => own === origin.plugin));
  return mayDeclare(site, LAYOUT) ? new (load().LoadedHooks)(site, attends) : undefined;
}

/** Hooks apply to the model's work: not to a command that the person typed, nor to a special run that has no tools. */
export const hooksOf = ({ task, config, project }: Run) =>
  task === "call" || (config.kind !== "main" && config.tools.length === 0) ? undefined : project.once(readHooks);

/** Not optional: a repository's profile could otherwise give a subagent a way round the person's guards. */
export const hooks = {
  id: "hooks",
  needsTrust: (site) => (mayDeclare(site, LAYOUT) ? new (load().LoadedHooks)(site).needsTrust : undefined),
  attach(run) {
    const hooks = hooksOf(run);
    if (!hooks) return undefined;
    const stops = { held: 0 };
    return {
      sections: () => hooks.sections(run),
      onStart: () => hooks.atStart(run),
      onPrompt: hooks.has("UserPromptSubmit") ? (text, signal) => hooks.onPrompt(run, text, signal) : undefined,
      beforeCall: (call) => hooks.beforeCall(call),
      afterCall: (call, output) => hooks.afterCall(call, output),
      onDecision: (decision) => hooks.onDecision(run, decision),
      beforeStop: ({ text }) => hooks.beforeStop(run, text, stops),
    };
  },
  release: (sessionId) => (sessionId ? undefined : code?.finishBackgroundHooks()),
} satisfies Feature;
