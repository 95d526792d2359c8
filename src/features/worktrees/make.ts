import { mkdirSync, rmSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { branchOf, cannot, commitOf, gitIn } from "./git.ts";
import { addManaged, findManaged, type Managed, managedIn, repositoryAt } from "./records.ts";

const newName = () => `wt-${crypto.getRandomValues(new Uint8Array(3)).toHex()}`;

function folderFor(repository: string, { home }: Services): string {
  const project = basename(basename(repository) === ".git" ? dirname(repository) : repository);
  const name = `${project.replace(/\W/g, "-").slice(0, 40)}-${Bun.SHA256.hash(repository, "hex").slice(0, 8)}`;
  return realPath(makePrivateFolder(join(home.dir, "worktrees", name)));
}

/** From the last commit of the checkout that `cwd` is in or, if that is itself a managed worktree, of its origin. */
export async function makeWorktree(services: Services, cwd: string, name = newName()): Promise<Managed> {
  const { root, repository } = repositoryAt(cwd);
  if (findManaged(services, repository, name))
    throw cannot(`There already is a worktree named ${name}. Open it, or choose another name.`);
  const origin = managedIn(services, repository).find(({ path }) => path === root)?.origin ?? root;
  const [path, branch] = [join(folderFor(repository, services), name), `xagent/${name}`];

  const reading = gitIn(origin, services);
  const [start, base, taken] = await Promise.all([
    commitOf(reading, "HEAD"),
    branchOf(reading),
    commitOf(reading, `refs/heads/${branch}`),
  ]);
  if (!start) throw cannot(`${origin} has no commit yet, and a worktree starts from one. Commit first.`);
  if (taken) throw cannot(`The branch ${branch} already exists. Delete it, or choose another name.`);

  try {
    mkdirSync(path);
  } catch (error) {
    throw codeOf(error) === "EEXIST" ? cannot(`${path} is in the way. Move it, or choose another name.`) : error;
  }
  const git = gitIn(origin, services, [path]);
  try {
    await git(["worktree", "add", "--quiet", "-b", branch, path, start]);
  } catch (error) {
    rmSync(path, { recursive: true, force: true });
    await git(["update-ref", "-d", `refs/heads/${branch}`, start]).catch(() => {});
    throw error;
  }
  const gitDir = findWorkspace(path).git?.dir ?? "";
  const worktree = { name, path, branch, origin, base, createdAt: new Date().toISOString(), repository, gitDir };
  addManaged(services, worktree);
  return worktree;
}
