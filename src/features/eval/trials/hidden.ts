/** Finds the paths to hide from a trial: wherever a check, or a finished answer, could be read on this machine. */

import { existsSync, readdirSync } from "node:fs";
import { basename, dirname, join, relative, resolve } from "node:path";
import { type Home, makePrivateFolder } from "../../../lib/home.ts";
import { isFolder, isWithin, realPath } from "../../../lib/paths.ts";
import { invalidRequest } from "../../../protocol/errors.ts";
import type { Services } from "../../../runtime/services.ts";
import { findWorkspace, readGitFile } from "../../../sandbox/git/workspace.ts";

/** A trial sees nothing in here except its own folder, whichever process put it there. */
export const trialsFolder = (home: Home) => makePrivateFolder(realPath(join(home.dir, "trials")));

/** `folders` hold the checks. */
export function pathsToHide(services: Services, folders: string[], task: { folder: string; hide: string[] }): string[] {
  const trials = trialsFolder(services.home);
  const named = [...folders, ...task.hide.map((path) => realPath(path, task.folder))];
  const around = named.find((path) => isWithin(trials, path));
  if (around) {
    throw invalidRequest(
      `${around} must be hidden from the trials, but they would run inside it. Set XAGENT_HOME to a folder outside it.`,
    );
  }
  // What is in the trials folder is hidden already.
  const paths = [
    ...named.filter((path) => !isWithin(path, trials)).flatMap(withHistory),
    ...ownCopies(services),
    ...services.features.flatMap((feature) => feature.hiddenFromTrials?.(services.home) ?? []),
  ];
  const distinct = [...new Set(paths.map((path) => realPath(path)))].filter((path) => !isWithin(trials, path));
  return distinct.filter((path) => !distinct.some((other) => other !== path && isWithin(path, other)));
}

/** A path, the history of each repository around it, and the same path in their other worktrees. */
function withHistory(path: string): string[] {
  const copies = upFrom(path).flatMap((root) => {
    const git = existsSync(join(root, ".git")) && findWorkspace(root).git;
    if (!git) return [];
    return [git.dir, git.commonDir, ...checkoutsOf(git.commonDir).map((at) => join(at, relative(root, path)))];
  });
  return [path, ...copies];
}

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
