/**
 * Where the agent finds the programs that it starts unconfined for itself. The person's PATH may lead into the
 * workspace, as to .venv/bin or node_modules/.bin, where a repository or a command could have put anything.
 */

import { dirname, isAbsolute } from "node:path";
import type { Env } from "../../lib/home.ts";
import { isWithinAny, realPath } from "../../lib/paths.ts";
import { findWorkspace } from "../git/workspace.ts";
import { MINIMAL_PATH } from "../platform/sandbox.ts";

interface PathContext {
  env: Env;
  userConfig(): { sandbox: { writable: string[] } };
}

export const trustedPath = (context: PathContext, writable = writableHere(context)) =>
  pathWithout(writable, context.env);

/** The person's PATH, without the folders that are relative or pass through a `writable` one. */
export function pathWithout(writable: string[], env: Env): string {
  // Every step counts: a link in the workspace that leads out of it can be aimed elsewhere.
  const isWritable = (path: string): boolean =>
    path !== dirname(path) && (isWithinAny(realPath(path), writable) || isWritable(dirname(path)));
  const kept = (env.PATH ?? "").split(":").filter((folder) => isAbsolute(folder) && !isWritable(folder));
  // To a shell, an empty PATH means the working folder.
  return kept.join(":") || MINIMAL_PATH;
}

/** What a run started in this process's folder could write. */
export function writableHere(context: PathContext): string[] {
  const writable: string[] = [];
  try {
    writable.push(findWorkspace(process.cwd()).root);
    writable.push(...context.userConfig().sandbox.writable.map((path) => realPath(path)));
  } catch {
    // No run can start in / or with a broken config, and the doctor must work there all the same.
  }
  return writable;
}
