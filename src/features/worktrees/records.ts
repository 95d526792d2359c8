/** The worktrees that xagent made. One that a person made is never listed, merged or removed. */

import { realFolder } from "../../lib/paths.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import type { Worktree } from "./schemas.ts";

export interface ManagedWorktree extends Worktree {
  /** The repository's common folder, which all its checkouts share. */
  repository: string;
  gitDir: string;
}

const RECORD = `SELECT name, path, branch, origin, base, created_at AS createdAt, repository, git_dir AS gitDir
  FROM worktrees`;

export function repositoryAt(cwd: string) {
  const folder = realFolder(cwd);
  const { root, git } = findWorkspace(folder);
  if (!git)
    throw invalidRequest(`${root} is not in a git repository, and a worktree needs one. Start one with: git init`);
  return { folder, root, repository: git.commonDir };
}

/** The oldest first. Without a repository, those of all. */
export const managedIn = ({ store }: Services, repository?: string) =>
  store.sql.all<ManagedWorktree>(`${RECORD} WHERE ?1 IS NULL OR repository = ?1 ORDER BY rowid`, repository ?? null);

/** Case does not count, as it does not in a folder's name on a Mac. */
export const findManaged = (services: Services, repository: string, name: string) =>
  managedIn(services, repository).find((worktree) => worktree.name.toLowerCase() === name.toLowerCase());

/** A path also names one, which serves when its repository is gone. */
export function getManaged(services: Services, cwd: string, name: string): ManagedWorktree {
  const found = name.startsWith("/")
    ? managedIn(services).find(({ path }) => path === name)
    : findManaged(services, repositoryAt(cwd).repository, name.trim());
  if (found) return found;
  throw new XagentError("not_found", `This repository has no worktree named ${name}. \`xagent worktree\` lists them.`);
}

export function addManaged({ store }: Services, worktree: ManagedWorktree) {
  const { name, path, branch, origin, base, createdAt, repository, gitDir } = worktree;
  const values = [path, repository, gitDir, name, branch, origin, base, createdAt];
  store.sql.run("INSERT OR REPLACE INTO worktrees VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ...values);
}

export const forgetManaged = ({ store }: Services, { path }: ManagedWorktree) =>
  void store.sql.run("DELETE FROM worktrees WHERE path = ?", path);

export const withoutInternals = ({ repository, gitDir, ...worktree }: ManagedWorktree): Worktree => worktree;
