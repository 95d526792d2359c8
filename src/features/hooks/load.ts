/** Reads hooks in Claude Code's shape: an event holds matcher groups, and a group holds commands. */

import { join } from "node:path";
import * as z from "zod";
import { messageOf } from "../../lib/errors.ts";
import { foldKey } from "../../lib/frontmatter.ts";
import { checkJson, mayContain } from "../../lib/json.ts";
import { JsonObject, type Plugin } from "../../protocol/run-config.ts";
import type { FileProblem, FoundFile, Trust, TrustItem } from "../../protocol/trust.ts";
import type { DeclarationPaths, ProjectContext } from "../../runtime/project.ts";
import { isClaudeTool, namesOf } from "../permission-rules/index.ts";
import { assess, MAX_ENTRIES, mayStart, type Origin, quoted, readDeclarations } from "../trust/index.ts";
import { compileMatcher, plainNames } from "./match.ts";
import type { OtherHookFile } from "./other-agents.ts";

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

const TOOL_EVENTS: HookEvent[] = ["PreToolUse", "PostToolUse", "PostToolUseFailure", "PermissionRequest"];

const MAX_SECONDS = 600;

/** Claude Code's defaults. The person waits for a prompt's hooks, so those get less. */
export const secondsOf = ({ event, timeout }: Hook) => timeout ?? (event === "UserPromptSubmit" ? 30 : MAX_SECONDS);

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
  /** It runs as `async` does, and its exit code 2 sends the model back to work. */
  asyncRewake: z.boolean().default(false),
  rewakeMessage: z.string().optional(),
  /** It has an effect only in the person's own file. */
  unconfined: z.boolean().default(false),
  timeout: z.coerce
    .number()
    .positive()
    .transform((seconds) => Math.min(seconds, MAX_SECONDS))
    .optional(),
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
export function loadHooks(
  project: ProjectContext,
  paths: DeclarationPaths,
  others: OtherHookFile[],
  runPlugins: Plugin[],
) {
  const { kind, boundary, services } = project;
  const { files, problems: broken } = readDeclarations(project, paths);
  const ofOthers = others.flatMap(({ path, source, projectDir, hooks, problem, offBy }) => {
    if (problem) broken.push({ path, problem });
    return problem || offBy ? [] : { origin: { path, source, projectDir }, entries: hooks };
  });
  const toolNames = services.features.flatMap(({ tools = [] }) => tools.flatMap(({ name }) => namesOf(name)));
  const all: Hook[] = [];
  const unsupported: FileProblem[] = [];
  for (const { origin, entries } of [...files, ...ofOthers]) {
    const { path } = origin;
    const report = (problem: string) => void unsupported.push({ path, problem });
    try {
      const declared = parseHooks(checkJson(entries, JsonObject, "hooks"), (what) =>
        report(`${what} is not supported.`),
      );
      const inFile = declared.map((hook) => ({
        ...hook,
        origin,
        item: assess(project, origin, describeForTrust(hook)),
      }));
      // A regular expression can take very long, so a matcher is not tried before it is trusted.
      const trusted = inFile.filter(({ item }) => mayStart(item));
      for (const problem of new Set(trusted.flatMap((hook) => matcherProblems(hook, toolNames)))) report(problem);
      all.push(...inFile);
    } catch (error) {
      broken.push({ path, problem: messageOf(error) });
    }
  }
  const problems = [...broken, ...unsupported];
  // Another agent's file holds much else, so it stops a run only if it may have a guard.
  const mayHoldGuard = (path: string) => mayContain(path, /pre.?tool.?use/i);
  const isOwn = ({ path }: FileProblem) =>
    path === join(boundary.home, paths.home) ||
    others.some((file) => file.path === path && file.source === "home" && mayHoldGuard(path));
  // xagent's own runs have only the guards. A trial also has its variant's hooks, since it measures them.
  const applies = ({ event, origin }: Hook) =>
    kind === "main" || event === "PreToolUse" || (kind === "probe" && runPlugins.some((own) => own === origin.plugin));
  const hooks = all.filter((hook) => mayStart(hook.item) && applies(hook));
  return {
    hooks,
    needsTrust: { items: all.flatMap(({ item }) => item ?? []), problems },
    /** The guards that do not run, because the person has not decided on them. */
    waiting: all.filter(({ event, item }) => event === "PreToolUse" && item?.trust === "undecided"),
    found: () => foundFiles(all, problems, others),
    /** Set when the person's own file is broken. */
    homeProblem: broken.find(isOwn),
    isGuarded: (tool: string) =>
      hooks.some(({ event, matches }) => event === "PreToolUse" && namesOf(tool).some(matches)),
  };
}

function foundFiles(hooks: Hook[], problems: FileProblem[], others: OtherHookFile[]): FoundFile[] {
  const paths = [...hooks.map(({ origin }) => origin), ...problems, ...others].map(({ path }) => path);
  return [...new Set(paths)].map((path) => {
    const own = hooks.filter(({ origin }) => origin.path === path);
    const has = (trust: Trust) => own.some(({ item }) => item?.trust === trust);
    const offBy = others.find((file) => file.path === path)?.offBy;
    const note = offBy
      ? `turned off by ${offBy}`
      : has("undecided")
        ? "waiting for trust"
        : has("declined") && "declined";
    return {
      path,
      kind: "hook",
      loaded: own.filter(({ item }) => mayStart(item)).length,
      ...(note && { note }),
      problems: problems.flatMap((one) => (one.path === path ? one.problem : [])),
    };
  });
}

/** A server's tools are not known before it starts, so a matcher that names one is not checked. */
function matcherProblems({ event, matcher, matches }: DeclaredHook, toolNames: string[]): string[] {
  if (!TOOL_EVENTS.includes(event)) return [];
  const isServer = (name: string) => /mcp__.*(__|[*+])/.test(name);
  if (!toolNames.some(matches) && !isServer(matcher))
    return [`The ${event} matcher ${quoted(matcher)} fits no tool, so its hooks do not run.`];
  return (plainNames(matcher) ?? []).flatMap((name) => {
    if (toolNames.includes(name) || isServer(name)) return [];
    const meant = toolNames.find((known) => known.toLowerCase() === name.toLowerCase());
    if (meant) return `In a ${event} matcher, ${name} is no tool's name. It is read as ${meant}.`;
    return isClaudeTool(name) ? [] : `In a ${event} matcher, ${name} fits no tool.`;
  });
}

function parseHooks(entries: JsonObject, skip: (what: string) => undefined): DeclaredHook[] {
  const hooks = Object.entries(entries).flatMap(([key, groups]) => {
    const event = EVENTS.find((name) => foldKey(name) === foldKey(key));
    if (!event && Array.isArray(groups)) skip(`The event ${key}`);
    if (!event) return [];
    return checkJson(groups, Groups, event).flatMap((group) => {
      const matcher = group.matcher?.trim() ?? "";
      const matches = compileMatcher(matcher);
      return group.hooks.flatMap((handler) => {
        if (handler.type !== "command") return skip(`${event}: a hook of type ${handler.type}`) ?? [];
        const hook = checkJson(handler, Handler, event);
        return { event, matcher, matches, ...hook, async: hook.async || hook.asyncRewake };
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
    hook.asyncRewake && "wakes the model",
    hook.rewakeMessage !== undefined && `says ${JSON.stringify(hook.rewakeMessage)}`,
    hook.timeout !== undefined && `${hook.timeout} s`,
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
