/** Creates and removes worktrees. */
import { existsSync, mkdirSync, rmdirSync, rmSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { codeOf } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { entriesIn, realPath } from "../../lib/paths.ts";
import { withinTime } from "../../lib/wait.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { projectContextAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace, readGitFile } from "../../sandbox/git/workspace.ts";
import { removeFolder } from "../../sandbox/platform/temp-folder.ts";
import { copyIncluded, includePatterns, listFiles } from "./copy.ts";
import { branchOf, commitOf, gitIn } from "./git.ts";
import {
  addManaged,
  findManaged,
  forgetManaged,
  type ManagedWorktree,
  managedIn,
  repositoryAt,
  withoutInternals,
} from "./records.ts";
import { workAtRisk } from "./schemas.ts";
import { liveRunsIn, stateOf } from "./state.ts";

const MAX_WAIT_MS = 10_000;

const newName = () => `wt-${crypto.getRandomValues(new Uint8Array(3)).toHex()}`;

function folderFor(repository: string, { home }: Services): string {
  const project = basename(basename(repository) === ".git" ? dirname(repository) : repository);
  const name = `${project.replace(/\W/g, "-").slice(0, 40)}-${Bun.SHA256.hash(repository, "hex").slice(0, 8)}`;
  return realPath(makePrivateFolder(join(home.dir, "worktrees", name)));
}

/** From the last commit of the checkout that `cwd` is in or, if that is itself a managed worktree, of its origin. */
export async function makeWorktree(services: Services, cwd: string, name = newName()): Promise<ManagedWorktree> {
  const { root, repository } = repositoryAt(cwd);
  if (findManaged(services, repository, name))
    throw invalidRequest(`There already is a worktree named ${name}. Open it, or choose another name.`);
  const origin = managedIn(services, repository).find(({ path }) => path === root)?.origin ?? root;
  const [path, branch] = [join(folderFor(repository, services), name), `xagent/${name}`];

  const reading = gitIn(origin, services);
  const [start, base, taken] = await Promise.all([
    commitOf(reading, "HEAD"),
    branchOf(reading),
    commitOf(reading, `refs/heads/${branch}`),
  ]);
  if (!start) throw invalidRequest(`${origin} has no commit yet, and a worktree starts from one. Commit first.`);
  if (taken) throw invalidRequest(`The branch ${branch} already exists. Delete it, or choose another name.`);

  try {
    mkdirSync(path);
  } catch (error) {
    throw codeOf(error) === "EEXIST"
      ? invalidRequest(`${path} is in the way. Move it, or choose another name.`)
      : error;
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
  await includeIgnored(origin, path, services);
  return worktree;
}

async function includeIgnored(origin: string, path: string, services: Services) {
  const patterns = includePatterns(origin);
  if (!patterns) return;
  const from = projectContextAt(origin, services).boundary;
  const { included } = await listFiles(from, patterns, services.env);
  await copyIncluded(from, projectContextAt(path, services).boundary, included);
}

export async function removeWorktree(
  worktree: ManagedWorktree,
  force: boolean,
  services: Services,
  closing: AbortSignal,
) {
  const { path, gitDir } = worktree;
  if (force) await interruptRunsIn(path, services, closing);
  const state = await stateOf(worktree, services);
  if (!force && workAtRisk(state).length > 0) {
    throw new XagentError(
      state.liveRunIds.length > 0 ? "session_busy" : "invalid_request",
      `${worktree.name} was not removed, because it has ${workAtRisk(state).join(" and ")}. Merge or copy out its work first, or remove it with --force.`,
    );
  }

  const sessions = services.store.sessions.list(path, 1_000);
  // A job would go on writing in the folder.
  await Promise.all(
    sessions.flatMap(({ sessionId }) => services.features.map((feature) => feature.release?.(sessionId))),
  );
  await removeFolder(path);
  if (existsSync(path))
    throw invalidRequest(`Some of ${path} could not be deleted. Delete it yourself, and remove it again.`);
  if (entriesIn(dirname(path)).length === 0 && existsSync(dirname(path))) rmdirSync(dirname(path));
  // Git may since have given that folder's name to another worktree.
  const owner = readGitFile(join(gitDir, "gitdir"))?.toString().trim();
  if (owner && resolve(gitDir, owner) === join(path, ".git")) await removeFolder(gitDir);

  const tip = existsSync(join(worktree.origin, ".git")) ? await deleteBranch(worktree, services) : null;
  forgetManaged(services, worktree);
  return { ...withoutInternals(worktree), tip, unversioned: state.unversioned, rebuilt: state.rebuilt };
}

async function interruptRunsIn(root: string, services: Services, closing: AbortSignal) {
  const { store, liveRuns, notifiers } = services;
  for (let [runId] = liveRunsIn(services, root); runId; [runId] = liveRunsIn(services, root)) {
    const id = runId;
    liveRuns.get(id)?.stop({ code: "aborted", reason: "Its worktree was removed." });
    store.runs.askInterrupt(id);
    notifiers.control.notify();
    // A process that is suspended cannot answer, and force means force.
    if (!(await withinTime(MAX_WAIT_MS, closing, (signal) => waitForRun(services, id, signal)))) return;
  }
}

/** Not one that the person has checked out somewhere else. */
async function deleteBranch({ origin, branch }: ManagedWorktree, services: Services): Promise<string | null> {
  const [git, ref] = [gitIn(origin, services, []), `refs/heads/${branch}`];
  const [tip, { output }] = await Promise.all([commitOf(git, ref), git(["worktree", "list", "--porcelain"])]);
  if (!tip || output.split("\n").includes(`branch ${ref}`)) return null;
  await git(["update-ref", "--no-deref", "-d", ref, tip]);
  return tip;
}
