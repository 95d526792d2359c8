/**
 * A command's environment: the person's own, without credentials, and with each toolchain's folders moved to where the
 * command may write.
 */

import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Env } from "../../lib/home.ts";
import { isWithinAny, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { type ResolvedGrant, withheldVariables } from "../boundary/grants.ts";
import { cacheFolder, userFolders } from "../boundary/policy.ts";
import { type CommandScope, findBash, MINIMAL_PATH } from "../platform/sandbox.ts";
import { ALL_TOOLCHAINS } from "./table.ts";
import { expandPath, type Toolchain, variableIn } from "./toolchain.ts";

export interface ToolUse {
  text: string;
  scope: CommandScope;
  cwd: string;
  grants: ResolvedGrant[];
}

interface EnvironmentRequest extends ToolUse {
  temp: string;
  /** Whether the sandbox gives a command that may write a /tmp of its own. */
  privateTmp: boolean;
  /** Whether it is a hook or an MCP server, whose command the person has trusted. */
  isTrusted: boolean;
  /** The agent's own, which are withheld under whatever name. */
  credentials: string[];
  /** Those that the person's settings name for a package manager that it uses. */
  passed: string[];
}

/** Of the command's text, only which tools it uses counts. A read-only command's depends on what is in the cache. */
export function commandEnvironment(env: Env, boundary: Boundary, cache: Map<string, Env>, request: EnvironmentRequest) {
  const make = () =>
    makeEnvironment(boundary.copyOf ? inCopy(env, boundary.copyOf.root, boundary.root) : env, boundary, request);
  const isPlain = request.scope === "workspace" && usedTools(boundary, request).size === 0;
  return isPlain ? cache.getOrInsertComputed(JSON.stringify({ ...request, text: "" }), make) : make();
}

/** An active venv, or a PYTHONPATH, would have an attempt test the person's files in place of its own. */
function inCopy(env: Env, original: string, copy: string): Env {
  const moved = (path: string) => {
    const same = copy + path.slice(original.length);
    return isWithinAny(path, [original]) && existsSync(same) ? same : path;
  };
  return Object.fromEntries(Object.entries(env).map(([name, value]) => [name, value?.split(":").map(moved).join(":")]));
}

function makeEnvironment(env: Env, boundary: Boundary, request: EnvironmentRequest): Env {
  const { scope, grants, credentials, passed } = request;
  const secret = scope === "outside" ? [] : withheldVariables(env, boundary).filter((name) => !passed.includes(name));
  const withheld = new Set([...boundary.keyVariables, ...secret]);
  // A provider's key passes only by its exact name.
  const granted = new Set([...grants.flatMap((grant) => grant.env), ...(boundary.passEnv ?? [])]);
  const inherited = Object.entries(env).filter(
    ([name, value = ""]) => granted.has(name) || !(withheld.has(name) || credentials.includes(value.trim())),
  );
  const forTools = scope === "outside" ? {} : toolVariables(env, boundary, request);
  return {
    // It is often unset in CI and containers. Bash would then look the user up for every command, which takes 1 ms.
    SHELL: findBash(),
    // npm reads its variables in either case.
    ...Object.fromEntries(inherited.filter(([name]) => !(name.toLowerCase() in forTools))),
    ...forTools,
    ...(scope === "read" && { GIT_OPTIONAL_LOCKS: "0" }),
    PWD: request.cwd,
    TMPDIR: request.temp,
    // Nobody is there to type.
    GIT_EDITOR: "true",
    GIT_TERMINAL_PROMPT: "0",
  };
}

function toolVariables(env: Env, boundary: Boundary, request: EnvironmentRequest): Env {
  const { scope, temp, grants } = request;
  const cache = cacheFolder(boundary);
  const writes = scope === "workspace";
  const variables: Env = {};
  const installed: string[] = [];
  for (const { folder, original, isMoved } of toolFolders(env, boundary, request)) {
    const { variable, filled, bin = [] } = folder;
    const own = join(cache, folder.own);
    const toRead = () => (!filled ? join(temp, folder.own) : existsSync(join(own, filled)) ? own : original);
    const path = !isMoved ? original : writes ? own : toRead();
    Object.assign(variables, typeof variable === "string" ? { [variable]: path } : variable(path, env));
    installed.push(...bin.map((name) => join(own, name)));
  }

  const used = usedTools(boundary, request);
  const hasTmp = (writes && request.privateTmp) || isWithinAny("/tmp", writableFolders(boundary, request));
  const hasSockets = boundary.unixSockets || grants.some(({ sockets }) => sockets.length > 0);
  for (const tool of ALL_TOOLCHAINS) {
    Object.assign(variables, tool.env?.({ env, variables, temp, hasTmp, hasSockets, isUsed: used.has(tool) }));
  }
  return { ...variables, PATH: pathWith(installed, env, boundary, request) };
}

/** What commands have installed goes before the person's programs, but after the project's own, such as .venv/bin. */
function pathWith(installed: string[], env: Env, boundary: Boundary, { grants, isTrusted }: EnvironmentRequest) {
  const path = (env.PATH ?? MINIMAL_PATH).split(":");
  // A program that a command installed must not stand in for one that is handed a secret, or that judges the work.
  const exposes = grants.some(({ read, sockets, env }) => read.length + sockets.length + env.length > 0);
  if (exposes || isTrusted || boundary.enclosure) return [...path, ...installed].join(":");
  const ofProject = [boundary.root, ...(env.VIRTUAL_ENV ? [env.VIRTUAL_ENV] : [])];
  const first = path.findIndex((folder) => !isWithinAny(folder, ofProject));
  return path.toSpliced(first < 0 ? path.length : first, 0, ...installed).join(":");
}

/** The process's environment does not change, so each folder is looked up once. */
const located = new WeakMap<Env, ReturnType<typeof locate>>();

/** `original` is the person's own folder, as a real path. */
function locate(env: Env) {
  return ALL_TOOLCHAINS.flatMap((tool) =>
    (tool.folders ?? []).flatMap((folder) => {
      const { variable, usual } = folder;
      const set = typeof variable === "string" && variableIn(env, variable);
      const path = expandPath(set || (typeof usual === "string" ? usual : usual(env)), env);
      // Any other value lies in the project, or has a meaning of its own, such as Playwright's "0".
      return isAbsolute(path) ? [{ tool, folder, original: realPath(path) }] : [];
    }),
  );
}

export const projectsOf = ({ root }: Boundary, { cwd }: ToolUse) => [...new Set([root, cwd])];

export const writableFolders = (boundary: Boundary, { scope, grants }: ToolUse) =>
  scope === "workspace" ? userFolders(boundary, grants) : [];

/** A folder that the command may write anyway is not moved. */
export function toolFolders(env: Env, boundary: Boundary, use: ToolUse) {
  const writable = writableFolders(boundary, use);
  const context = { env, projects: projectsOf(boundary, use), text: use.text };
  return located.getOrInsertComputed(env, locate).map(({ tool, folder, original }) => {
    const isMoved = !isWithinAny(original, writable) && !folder.stays?.(original, context);
    return { tool, folder, original, isMoved };
  });
}

const RUNS_SCRIPTS =
  /(?<![\w.-])(make|just|task|npm|npx|yarn|turbo|nx|tox|nox|(ba)?sh)(?![\w./-])|(^|[;&|(]\s*)\.?\w*\/\w/m;

export const runsScripts = (text: string) => RUNS_SCRIPTS.test(text);

/** A command uses a tool if one of its `words` is the tool's program, or if it runs a script in the tool's project. */
export function isUsedBy(words: Set<string>, boundary: Boundary, use: ToolUse) {
  const projects = runsScripts(use.text) ? projectsOf(boundary, use) : [];
  return ({ programs = [], manifests = [] }: Pick<Toolchain, "programs" | "manifests">) =>
    programs.some((name) => words.has(name)) ||
    projects.some((project) => manifests.some((name) => existsSync(join(project, name))));
}

/** A guess from the command's words. It decides what is made ready, never what is allowed. */
export const usedTools = (boundary: Boundary, use: ToolUse) =>
  new Set(ALL_TOOLCHAINS.filter(isUsedBy(new Set(use.text.split(/[^\w.-]+/)), boundary, use)));
