/** Reads the table for one command: which tools it uses, and where their folders are. */
import { existsSync } from "node:fs";
import { isAbsolute, join } from "node:path";
import type { Env } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Access } from "../grants.ts";
import { isWithinAny, personsFolders, type Scope } from "../policy.ts";
import { expandPath, variableIn } from "./settings.ts";
import { TOOLS } from "./table.ts";
import type { Tool, ToolFolder } from "./tool.ts";

export interface ToolUse {
  text: string;
  scope: Scope;
  cwd: string;
  grants: Access[];
}

interface Located {
  tool: Tool;
  folder: ToolFolder;
  /** The person's, as a real path. */
  theirs: string;
}

const located = new WeakMap<Env, Located[]>();

function locate(env: Env): Located[] {
  const all = Object.values<Tool>(TOOLS).flatMap((tool) =>
    (tool.folders ?? []).flatMap((folder) => {
      const { variable, usual } = folder;
      const set = typeof variable === "string" && variableIn(env, variable);
      const path = expandPath(set || (typeof usual === "string" ? usual : usual(env)), env);
      // Any other value lies in the project, or has a meaning of its own, such as Playwright's "0".
      return isAbsolute(path) ? [{ tool, folder, theirs: realPath(path) }] : [];
    }),
  );
  located.set(env, all);
  return all;
}

export const projectsOf = ({ root }: Boundary, { cwd }: ToolUse) => [...new Set([root, cwd])];

export const writableFolders = (boundary: Boundary, { scope, grants }: ToolUse) =>
  scope === "workspace" ? personsFolders(boundary, grants) : [];

/** A folder that the command may write anyway is not moved. */
export function toolFolders(env: Env, boundary: Boundary, use: ToolUse) {
  const writable = writableFolders(boundary, use);
  const context = { env, projects: projectsOf(boundary, use), text: use.text };
  return (located.get(env) ?? locate(env)).map(({ tool, folder, theirs }) => {
    const isMoved = !isWithinAny(theirs, writable) && !folder.stays?.(theirs, context);
    return { tool, folder, theirs, isMoved };
  });
}

const RUNS_SCRIPTS =
  /(?<![\w.-])(make|just|task|npm|npx|yarn|turbo|nx|tox|nox|(ba)?sh)(?![\w./-])|(^|[;&|(]\s*)\.?\w*\/\w/m;

export const runsScripts = (text: string) => RUNS_SCRIPTS.test(text);

/** A guess from the command's words. It decides what is made ready, never what is allowed. */
export function usedTools(boundary: Boundary, use: ToolUse): Set<Tool> {
  const words = new Set(use.text.split(/[^\w.-]+/));
  const projects = runsScripts(use.text) ? projectsOf(boundary, use) : [];
  const isUsed = ({ programs = [], manifests = [] }: Tool) =>
    programs.some((name) => words.has(name)) ||
    projects.some((project) => manifests.some((name) => existsSync(join(project, name))));
  return new Set(Object.values<Tool>(TOOLS).filter(isUsed));
}
