/** Everywhere on this machine that a check, or a finished answer, could be read from. */
import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { isFolder, isWithin, realPath } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";
import type { Services } from "../../../runtime/services.ts";
import { findWorkspace, readGitFile } from "../../../sandbox/git/workspace.ts";
import { wikiFolder } from "../../wiki/paths.ts";
import { trialsFolder } from "./lab.ts";
import type { Task } from "./task.ts";

const upFrom = (folder: string): string[] => (folder === "/" ? [] : [folder, ...upFrom(dirname(folder))]);

function checkoutsOf(commonDir: string): string[] {
  const worktrees = join(commonDir, "worktrees");
  const linked = (isFolder(worktrees) ? readdirSync(worktrees) : []).flatMap((name) => {
    const dotGit = readGitFile(join(worktrees, name, "gitdir"))
      ?.toString()
      .trim();
    return dotGit ? dirname(resolve(worktrees, name, dotGit)) : [];
  });
  return basename(commonDir) === ".git" ? [dirname(commonDir), ...linked] : linked;
}

/** A path, the history of each repository around it, and its twin in their other worktrees. */
function withHistory(path: string): string[] {
  const copies = upFrom(path).flatMap((root) => {
    const git = existsSync(join(root, ".git")) && findWorkspace(root).git;
    if (!git) return [];
    return [git.dir, git.commonDir, ...checkoutsOf(git.commonDir).map((at) => join(at, relative(root, path)))];
  });
  return [path, ...copies];
}

/** The executable holds the shipped suites, and so does the checkout that it was built in. */
function ownCopies({ env }: Services): string[] {
  const executables = [process.execPath, Bun.which("xagent", { PATH: env.PATH ?? "" }) ?? []].flat();
  return executables
    .map((path) => realPath(path))
    .flatMap((path) => {
      const source = resolve(path, "../../src/features/eval/suites");
      return existsSync(source) ? [dirname(path), ...withHistory(source)] : [path];
    });
}

/** `folders` hold the checks. */
export function hiddenFrom(services: Services, folders: string[], task: Pick<Task, "hide" | "folder">): string[] {
  const trials = trialsFolder(services.home);
  const named = [...folders, ...task.hide.map((path) => realPath(path, task.folder))];
  const around = named.find((path) => isWithin(trials, path));
  if (around) {
    throw new XagentError(
      "invalid_request",
      `${around} must be hidden from the trials, but they would run inside it. Set XAGENT_HOME to a folder outside it.`,
    );
  }
  // What lies among the trials is hidden already.
  const paths = [
    ...named.filter((path) => !isWithin(path, trials)).flatMap(withHistory),
    ...ownCopies(services),
    wikiFolder(services.home),
  ];
  const distinct = [...new Set(paths.map((path) => realPath(path)))].filter((path) => !isWithin(trials, path));
  return distinct.filter((path) => !distinct.some((other) => other !== path && isWithin(path, other)));
}
