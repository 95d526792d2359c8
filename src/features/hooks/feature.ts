import type { Boundary } from "../../protocol/run-config.ts";
import type { Feature } from "../../runtime/feature.ts";
import { enabledPlugins } from "../../runtime/plugins.ts";
import { mayDeclare, projectContextOf } from "../../runtime/project.ts";
import type { Run } from "../../runtime/run/run.ts";
import { LAYOUT } from "./layout.ts";
import type { Hook } from "./load.ts";
import type { RunHooks } from "./run-hooks.ts";

let code: typeof import("./run-hooks.ts") | undefined;
const load = (): NonNullable<typeof code> => (code ??= require("./run-hooks.ts"));

/** By the boundary, which a run hands on to its children and its later slices: they keep the hooks that it read. */
const pinned = new WeakMap<Boundary, RunHooks | undefined>();

/** Hooks attend the model's work: not a command that the person typed, nor a run of xagent's own that has no tools. */
function hooksOf(run: Run): RunHooks | undefined {
  const { kind, tools, sandbox, plugins } = run.config;
  if (run.terms.command !== undefined || (kind !== "main" && tools.length === 0)) return undefined;
  return pinned.getOrInsertComputed(sandbox, () => {
    // A trial has none of the person's plugins, but one may hold a guard.
    const guarding = sandbox.enclosure ? enabledPlugins(run.services) : [];
    const site = { ...projectContextOf(run), plugins: [...guarding, ...plugins] };
    // A probe measures its variant, hooks and all. For the rest, xagent's own runs have only the guards.
    const attends = ({ event, origin }: Hook) =>
      kind === "main" || event === "PreToolUse" || (kind === "probe" && plugins.some((own) => own === origin.plugin));
    return mayDeclare(site, LAYOUT) ? new (load().RunHooks)(site, attends) : undefined;
  });
}

/** Not optional: a repository's profile could otherwise give a subagent a way round the person's guards. */
export const hooks = {
  id: "hooks",
  needsTrust: (site) => (mayDeclare(site, LAYOUT) ? new (load().RunHooks)(site).needsTrust : undefined),
  sections: (run) => hooksOf(run)?.sections(run) ?? [],
  atStart: (run) => hooksOf(run)?.atStart(run),
  screensPrompts: (run) => hooksOf(run)?.has("UserPromptSubmit") ?? false,
  onPrompt: (run, text, signal) => hooksOf(run)?.onPrompt(run, text, signal),
  guards: (run, tool) => hooksOf(run)?.guards(tool) ?? false,
  beforeCall: (call) => hooksOf(call.run)?.beforeCall(call),
  afterCall: (call, output) => hooksOf(call.run)?.afterCall(call, output),
  onDecision: (run, decision) => hooksOf(run)?.onDecision(run, decision),
  beforeStop: (run) => hooksOf(run)?.beforeStop(run),
  release: (sessionId) => (sessionId ? undefined : code?.finishBackgroundHooks()),
} satisfies Feature;
