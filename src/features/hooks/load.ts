/** Reads hooks in Claude Code's shape: an event holds matcher groups, and a group holds commands. */

import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { foldKey } from "../../lib/frontmatter.ts";
import { checkJson } from "../../lib/json.ts";
import type { JsonObject, Plugin } from "../../protocol/run-config.ts";
import type { FileProblem, TrustItem } from "../../protocol/trust.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { assess, MAX_ENTRIES, mayStart, type Origin, quoted, readDeclarations } from "../trust/index.ts";
import { compileMatcher, namesOf } from "./match.ts";

const EVENTS = [
  "SessionStart",
  "UserPromptSubmit",
  "PreToolUse",
  "PostToolUse",
  "PostToolUseFailure",
  "Notification",
  "PermissionRequest",
  "Stop",
  "SubagentStop",
] as const;
export type HookEvent = (typeof EVENTS)[number];

/** These only tell the person that they are needed. */
export const notifies = (event: HookEvent) => event === "Notification" || event === "PermissionRequest";

const DEFAULT_SECONDS = 60;
const MAX_SECONDS = 600;

const Groups = z.array(
  z.object({
    matcher: z.string().nullish(),
    hooks: z.array(z.looseObject({ type: z.string().default("command") })),
  }),
);

const Handler = z.object({
  command: z.string().regex(/\S/, "must not be empty"),
  args: z.array(z.string()).optional(),
  if: z.string().optional(),
  async: z.boolean().default(false),
  /** It has an effect only in the person's own file. */
  unconfined: z.boolean().default(false),
  timeout: z.coerce
    .number()
    .positive()
    .transform((seconds) => Math.min(seconds, MAX_SECONDS))
    .default(DEFAULT_SECONDS),
});

interface DeclaredHook extends z.infer<typeof Handler> {
  event: HookEvent;
  matcher: string;
  matches(name: string): boolean;
}

export interface Hook extends DeclaredHook {
  origin: Origin;
  item: TrustItem | undefined;
}

export type LoadedHooks = ReturnType<typeof loadHooks>;

/** `runPlugins` are the run's own, when `project` has more. @public */
export function loadHooks(project: ProjectContext, paths: DeclarationPaths, runPlugins: Plugin[] = project.plugins) {
  const { kind, boundary } = project;
  const { files, problems: broken } = readDeclarations(project, paths);
  const all: Hook[] = [];
  const unsupported: FileProblem[] = [];
  for (const { origin, entries } of files) {
    const { path } = origin;
    try {
      const declared = parseHooks(entries, (what) => unsupported.push({ path, problem: `${what} is not supported.` }));
      all.push(...declared.map((hook) => ({ ...hook, origin, item: assess(project, origin, describeForTrust(hook)) })));
    } catch (error) {
      broken.push({ path, problem: messageOf(error) });
    }
  }
  // xagent's own runs have only the guards. A probe also has its variant's hooks, since it measures them.
  const applies = ({ event, origin }: Hook) =>
    kind === "main" || event === "PreToolUse" || (kind === "probe" && runPlugins.some((own) => own === origin.plugin));
  const hooks = all.filter((hook) => mayStart(hook.item) && applies(hook));
  return {
    hooks,
    needsTrust: { items: all.flatMap(({ item }) => item ?? []), problems: [...broken, ...unsupported] },
    /** Set when the person's own file is broken. */
    homeProblem: broken.find(({ path }) => path === join(boundary.home, paths.home)),
    isGuarded: (tool: string) =>
      hooks.some(({ event, matches }) => event === "PreToolUse" && namesOf(tool).some(matches)),
  };
}

function parseHooks(entries: JsonObject, skip: (what: string) => void): DeclaredHook[] {
  const hooks = Object.entries(entries).flatMap(([key, groups]) => {
    const event = EVENTS.find((name) => foldKey(name) === foldKey(key));
    if (!event && Array.isArray(groups)) skip(`The event ${key}`);
    if (!event) return [];
    return checkJson(groups, Groups, event).flatMap((group) => {
      const matcher = group.matcher?.trim() ?? "";
      const matches = compileMatcher(matcher);
      return group.hooks.flatMap((handler) => {
        if (handler.type === "command") return { event, matcher, matches, ...checkJson(handler, Handler, event) };
        skip(`${event}: a hook of type ${handler.type}`);
        return [];
      });
    });
  });
  if (hooks.length > MAX_ENTRIES) throw new Error(`It has over ${MAX_ENTRIES} hooks. Remove some.`);
  return hooks;
}

export const commandOf = ({ command, args }: DeclaredHook) =>
  args ? [command, ...args].map(quoted).join(" ") : command;

function describeForTrust(hook: DeclaredHook) {
  const notes = [
    hook.if !== undefined && `if ${JSON.stringify(hook.if)}`,
    hook.args && "no shell",
    hook.async && "async",
    hook.timeout !== DEFAULT_SECONDS && `${hook.timeout} s`,
  ].filter(Boolean);
  const name = [hook.event, hook.matcher && quoted(hook.matcher), notes.length > 0 && `(${notes.join(", ")})`];
  return {
    kind: "hook" as const,
    name: name.filter(Boolean).join(" "),
    content: commandOf(hook),
    startsProgram: true,
    runsInProject: !notifies(hook.event),
  };
}
