/** What a worktree holds that exists nowhere else. */
import { existsSync, readdirSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { messageOf, tryOr } from "../../lib/errors.ts";
import { takeSnapshot } from "../../lib/files/read.ts";
import { entriesIn, entryAt } from "../../lib/paths.ts";
import { rebuiltPart } from "../../lib/rebuilt.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { commitOf, fieldsOf, type Git, gitIn, lineOf } from "./git.ts";
import { type ManagedWorktree, withoutInternals } from "./records.ts";
import type { WorktreeState } from "./schemas.ts";

const SUBMODULE_MODE = "160000";
const STATUS = ["status", "--porcelain", "-z", "--untracked-files=all", "--no-renames"];

export const liveRunsIn = ({ store }: Services, root: string): string[] =>
  store.runs
    .live()
    .flatMap(({ runId, parentRunId }) => (!parentRunId && store.runs.get(runId).workspaceRoot === root ? runId : []));

/** In a submodule git would read another config, so only its commit is compared. */
export async function uncommittedIn(git: Git): Promise<number> {
  return fieldsOf((await git([...STATUS, "--ignore-submodules=dirty"])).output).length;
}

/** Git counts a repository inside another as one commit, though its files and history may be nowhere else. */
async function holdsRepositories(git: Git, { path }: ManagedWorktree): Promise<boolean> {
  const entries = fieldsOf((await git(["ls-files", "--stage", "-z"])).output);
  return entries.some(
    (entry) =>
      entry.startsWith(SUBMODULE_MODE) && entriesIn(join(path, entry.slice(entry.indexOf("\t") + 1))).length > 0,
  );
}

/** `git status` shows neither ignored files, nor changes to those marked skip-worktree or assume-unchanged. */
async function unseenByStatus(git: Git, { path: root, origin }: ManagedWorktree) {
  const [ignored, tracked] = await Promise.all([
    git([...STATUS, "--ignored=matching", "--ignore-submodules=all"]),
    git(["ls-files", "--stage", "-v", "-z"]),
  ]);
  const isRebuilt = (path: string) => rebuiltPart(path, (part) => part === path.replace(/\/$/, "")) !== undefined;
  const { rebuilt = [], unversioned = [] } = Object.groupBy(
    fieldsOf(ignored.output).flatMap((line) => (line.startsWith("!! ") ? line.slice(3) : [])),
    (path) => (isRebuilt(path) ? "rebuilt" : "unversioned"),
  );
  const marked = fieldsOf(tracked.output).flatMap((line) => {
    const [, id = "", path] = /^[Sa-z] \d+ (\w+) \d\t(.*)$/s.exec(line) ?? [];
    return path && differsFromBlob(join(root, path), id) ? path : [];
  });
  const isAtRisk = (path: string) => !holdsNothingNew(join(root, path), join(origin, path));
  return { rebuilt, unversioned: [...unversioned.filter(isAtRisk), ...marked] };
}

/** True of an empty folder, and of a copy from .worktreeinclude that is still like its original. */
function holdsNothingNew(path: string, original: string): boolean {
  const entry = entryAt(path);
  if (entry?.isDirectory())
    return tryOr(
      () => readdirSync(path).every((name) => holdsNothingNew(join(path, name), join(original, name))),
      false,
    );
  if (!entry?.isFile() || !entryAt(original)?.isFile()) return false;
  const [bytes, originalBytes] = [path, original].map((at) => tryOr(() => takeSnapshot(at).bytes, undefined));
  return !!bytes && !!originalBytes && Buffer.compare(bytes, originalBytes) === 0;
}

/** A sparse checkout marks the files that it leaves out, and those are not there. */
function differsFromBlob(path: string, id: string): boolean {
  const entry = entryAt(path);
  if (!entry || entry.isDirectory()) return false;
  const bytes = entry.isSymbolicLink() ? readlinkSync(path, "buffer") : takeSnapshot(path).bytes;
  const hasher = new Bun.CryptoHasher(id.length === 40 ? "sha1" : "sha256");
  return !bytes || hasher.update(`blob ${bytes.length}\0`).update(bytes).digest("hex") !== id;
}

/** Never the repository of a folder above it, or one that took its place. */
export function gitInWorktree({ path, gitDir }: ManagedWorktree, services: Services, writes?: string[]): Git {
  if (findWorkspace(path).git?.dir !== gitDir)
    throw invalidRequest(`${path} is not a worktree of its repository any more.`);
  return gitIn(path, services, writes);
}

export async function stateOf(worktree: ManagedWorktree, services: Services): Promise<WorktreeState> {
  const { path, branch, origin, base, gitDir } = worktree;
  const state = {
    ...withoutInternals(worktree),
    uncommitted: 0,
    unmerged: 0,
    unversioned: [],
    rebuilt: [],
    liveRunIds: liveRunsIn(services, path),
  };
  try {
    const inOrigin = gitIn(origin, services);
    const inWorktree = existsSync(path) ? gitInWorktree(worktree, services) : undefined;
    const [target, tip, head, uncommitted, isNested, unseen] = await Promise.all([
      commitOf(inOrigin, base ? `refs/heads/${base}` : "HEAD"),
      commitOf(inOrigin, `refs/heads/${branch}`),
      inWorktree && commitOf(inWorktree, "HEAD"),
      inWorktree ? uncommittedIn(inWorktree) : 0,
      inWorktree && holdsRepositories(inWorktree, worktree),
      inWorktree && unseenByStatus(inWorktree, worktree),
    ]);
    const tips = [tip, head].filter((commit) => commit !== undefined);
    const unmerged =
      tips.length > 0 ? await lineOf(inOrigin, ["rev-list", "--count", ...tips, "--not", target ?? "HEAD"]) : 0;
    const problem = existsSync(join(gitDir, "locked"))
      ? "a lock from `git worktree lock`"
      : isNested || existsSync(join(gitDir, "modules"))
        ? "submodules or other repositories, whose work is not counted"
        : null;
    return { ...state, ...unseen, uncommitted, unmerged: Number(unmerged), problem };
  } catch (error) {
    return { ...state, problem: `work that cannot be counted (${messageOf(error)})` };
  }
}
