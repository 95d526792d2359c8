import { cpSync, existsSync, rmdirSync } from "node:fs";
import { dirname, join, relative, resolve } from "node:path";
import * as z from "zod";
import { entriesIn, isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { withinTime } from "../../lib/wait.ts";
import { XagentError } from "../../protocol/errors.ts";
import { waitForRun } from "../../runtime/liveness.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt, Cwd } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { findGuarded } from "../../sandbox/git/guarded-paths.ts";
import { findWorkspace, readGitFile } from "../../sandbox/git/workspace.ts";
import { makeTempFolder, removeFolder } from "../../sandbox/platform/temp-folder.ts";
import { branchOf, cannot, commitOf, fieldsOf, type Git, gitIn, lineOf } from "./git.ts";
import { makeWorktree } from "./make.ts";
import { findManaged, forgetManaged, getManaged, type Managed, managedIn, repositoryAt, shown } from "./records.ts";
import { heldBy, Worktree, WorktreeName, WorktreeState } from "./schemas.ts";
import { gitInWorktree, liveRunsIn, stateOf, uncommittedIn } from "./state.ts";

// The merge is worked out among git's objects first. Only one that is known to be clean touches a branch or a file.

const USAGE_ERROR = 129;

/** What git keeps in a checkout's own folder while an operation waits for the person. */
const UNFINISHED = {
  MERGE_HEAD: "a merge",
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
};

type Draft = { commit: string } | { conflicts: string[] };

/** Or else conflict markers, or half of a rebase, would be merged as finished work. */
async function assertSettled(git: Git, { gitDir, path }: Managed) {
  const [, operation] = Object.entries(UNFINISHED).find(([name]) => existsSync(join(gitDir, name))) ?? [];
  if (operation) throw cannot(`${path} is in the middle of ${operation}. Finish or abort it there first.`);
  if (await lineOf(git, ["ls-files", "--unmerged"]))
    throw cannot(`${path} has unresolved conflicts. Resolve them there first.`);
}

/** A commit of all that the worktree holds, on no branch yet. */
async function draftCommit(git: Git, { gitDir, path }: Managed, message: string | undefined, temp: string) {
  if (!message) throw cannot(`${path} has uncommitted changes. Commit them there, or merge with --commit "a message".`);
  const index = join(temp, "index");
  // Git rereads a file that is as new as the index. With a later time, it would miss an edit that kept the size.
  cpSync(join(gitDir, "index"), index, { preserveTimestamps: true });
  await git(["add", "--all"], { index });
  const tree = await lineOf(git, ["write-tree"], { index });
  return lineOf(git, ["commit-tree", tree, "-p", "HEAD"], { input: `${message}\n` });
}

async function draftMerge(git: Git, ours: string, theirs: string, message: string): Promise<Draft> {
  const common = await lineOf(git, ["merge-base", ours, theirs], { allowed: [1] });
  if (common === theirs) return { commit: ours };
  if (common === ours) return { commit: theirs };
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", "--no-messages", ours, theirs];
  const { code, output } = await git(args, { allowed: [1, USAGE_ERROR] });
  if (code === USAGE_ERROR)
    throw cannot(
      "Both sides have new commits, and trying that merge takes git 2.38. Upgrade git, or merge with git itself.",
    );
  const [tree = "", ...conflicts] = fieldsOf(output);
  if (code !== 0) return { conflicts };
  return { commit: await lineOf(git, ["commit-tree", tree, "-p", ours, "-p", theirs, "-m", message]) };
}

/** Refuses files that xagent's git could not write properly, since a merge must not stop halfway. */
async function assertPlainFiles(paths: string, gits: Git[], { origin, branch }: Managed, services: Services) {
  const byHand = `Look at it, and merge with git itself: git merge ${branch}`;
  const boundary = boundaryAt(origin, services);
  const guarded = findGuarded(boundary);
  const why = fieldsOf(paths)
    .map((path) => whyOutside(boundary, join(origin, path), guarded))
    .find(Boolean);
  if (why) throw cannot(`Nothing was merged: ${why}. ${byHand}`);
  for (const git of gits) {
    const fields = fieldsOf((await git(["check-attr", "-z", "--stdin", "filter"], { input: paths })).output);
    const at = fields.findIndex((value, at) => at % 3 === 2 && value !== "unspecified" && value !== "unset");
    if (at >= 0)
      throw cannot(
        `Nothing was merged: ${fields[at - 2]} needs the filter ${fields[at]}, and xagent runs none. ${byHand}`,
      );
  }
}

const MAX_WAIT_MS = 10_000;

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
async function deleteBranch({ origin, branch }: Managed, services: Services): Promise<string | null> {
  const [git, ref] = [gitIn(origin, services, []), `refs/heads/${branch}`];
  const [tip, { output }] = await Promise.all([commitOf(git, ref), git(["worktree", "list", "--porcelain"])]);
  if (!tip || output.split("\n").includes(`branch ${ref}`)) return null;
  await git(["update-ref", "--no-deref", "-d", ref, tip]);
  return tip;
}

export const methods = {
  "worktrees.create": defineMethod({
    description:
      "Makes a git worktree in xagent's home, on a new branch from the last commit. A run whose `cwd` is in it works there.",
    params: z.strictObject({ cwd: Cwd, name: WorktreeName.optional().describe("By default a random one.") }),
    result: Worktree,
    handle: async ({ cwd, name }, { services }) => shown(await makeWorktree(services, cwd, name)),
  }),

  "worktrees.list": defineMethod({
    description: "Lists the worktrees that xagent made for a repository, or for all, with the work that each holds.",
    params: z.strictObject({ cwd: z.string().min(1).optional().describe("A folder of the repository.") }),
    result: z.object({ worktrees: z.array(WorktreeState) }),
    async handle({ cwd }, { services }) {
      const worktrees: WorktreeState[] = [];
      for (const worktree of managedIn(services, cwd && repositoryAt(cwd).repository)) {
        worktrees.push(await stateOf(worktree, services));
      }
      return { worktrees };
    },
  }),

  "worktrees.open": defineMethod({
    description: "Gives the folder to work in for a worktree, and its latest session.",
    params: z.strictObject({
      cwd: Cwd,
      name: WorktreeName,
      create: z.boolean().default(false).describe("Makes the worktree if there is none of that name."),
    }),
    result: Worktree.extend({
      created: z.boolean(),
      workingDirectory: z
        .string()
        .describe("Where `cwd` lies in the worktree, if it has that folder, or else its root."),
      sessionId: z.string().nullable(),
    }),
    async handle({ cwd, name, create }, { services }) {
      const { folder, root, repository } = repositoryAt(cwd);
      const created = create && !findManaged(services, repository, name);
      const worktree = created ? await makeWorktree(services, cwd, name) : getManaged(services, cwd, name);
      const { path } = worktree;
      if (findWorkspace(path).git?.dir !== worktree.gitDir) {
        throw cannot(
          `${path} is gone, or is no worktree now. Clear it away with: xagent worktree remove ${worktree.name}`,
        );
      }
      const same = realPath(join(path, relative(root, folder)));
      const latest = services.store.sessions.list(path, 1_000).find(({ title }) => title !== "");
      const workingDirectory = isWithin(same, path) && isFolder(same) ? same : path;
      return { ...shown(worktree), created, workingDirectory, sessionId: latest?.sessionId ?? null };
    },
  }),

  "worktrees.merge": defineMethod({
    description:
      "Merges a worktree's work into the branch that it came from. If that would conflict, nothing changes. The worktree stays.",
    params: z.strictObject({
      cwd: Cwd,
      name: z.string(),
      commit: z
        .string()
        .trim()
        .min(1)
        .max(100_000)
        .optional()
        .describe("Commits what is uncommitted first, with this message."),
    }),
    result: Worktree.extend({
      outcome: z.enum(["merged", "nothing_to_merge", "conflicts"]),
      head: z.string().describe("The commit that the base is at now."),
      files: z.array(z.string()).describe("Those that the merge changed, or those that conflict."),
    }),
    async handle({ cwd, name, commit: message }, { services }) {
      const worktree = getManaged(services, cwd, name);
      const { origin, path, base } = worktree;
      const [runId] = [path, origin].flatMap((root) => liveRunsIn(services, root));
      if (runId)
        throw new XagentError(
          "session_busy",
          `${runId} is at work in one of the two checkouts. Wait for it, or interrupt it.`,
        );

      await using temp = makeTempFolder();
      const [here, there] = [gitInWorktree(worktree, services, [temp.path]), gitIn(origin, services, [])];
      if ((await branchOf(there)) !== base) {
        throw cannot(
          `${origin} is no longer on ${base ?? "a detached HEAD"}. Go back to it, or run there: git merge ${worktree.branch}`,
        );
      }
      await assertSettled(here, worktree);
      const [ours, committed] = await Promise.all([
        lineOf(there, ["rev-parse", "HEAD"]),
        lineOf(here, ["rev-parse", "HEAD"]),
      ]);
      const theirs =
        (await uncommittedIn(here)) > 0 ? await draftCommit(here, worktree, message, temp.path) : committed;
      const unchanged = { ...shown(worktree), head: ours };

      const merged = await draftMerge(
        there,
        ours,
        theirs,
        `Merge branch '${(await branchOf(here)) ?? worktree.branch}'`,
      );
      if ("conflicts" in merged) return { ...unchanged, outcome: "conflicts" as const, files: merged.conflicts };
      if (merged.commit === ours) return { ...unchanged, outcome: "nothing_to_merge" as const, files: [] };

      const { output } = await there(["diff-tree", "-r", "-z", "--name-only", ours, merged.commit]);
      await assertPlainFiles(output, [here, there], worktree, services);
      await there([
        "merge",
        "--quiet",
        "--ff-only",
        "--no-autostash",
        "--no-overwrite-ignore",
        "--no-verify-signatures",
        "--no-squash",
        merged.commit,
      ]);
      if (theirs !== committed) await here(["reset", "--quiet", theirs]);
      return { ...shown(worktree), head: merged.commit, outcome: "merged" as const, files: fieldsOf(output) };
    },
  }),

  "worktrees.remove": defineMethod({
    description:
      "Deletes a worktree and its branch. It refuses while there is uncommitted or unmerged work, a file that git does not keep, or a live run.",
    params: z.strictObject({
      cwd: Cwd,
      name: z.string().describe("Or its path."),
      force: z.boolean().default(false).describe("Interrupts its runs, and deletes the work too."),
    }),
    result: Worktree.extend({
      tip: z.string().nullable().describe("The commit that the deleted branch was at. Null if none was deleted."),
      ...WorktreeState.pick({ unversioned: true, rebuilt: true }).shape,
    }),
    async handle({ cwd, name, force }, { services, connection }) {
      const worktree = getManaged(services, cwd, name);
      const { path, gitDir } = worktree;
      if (force) await interruptRunsIn(path, services, connection.signal);
      const state = await stateOf(worktree, services);
      if (!force && heldBy(state).length > 0) {
        throw new XagentError(
          state.liveRunIds.length > 0 ? "session_busy" : "invalid_request",
          `${worktree.name} was not removed, because it has ${heldBy(state).join(" and ")}. Merge or copy out its work first, or remove it with --force.`,
        );
      }

      const sessions = services.store.sessions.list(path, 1_000);
      // A job would go on writing in the folder.
      await Promise.all(
        sessions.flatMap(({ sessionId }) => services.features.map((feature) => feature.release?.(sessionId))),
      );
      await removeFolder(path);
      if (existsSync(path))
        throw cannot(`Some of ${path} could not be deleted. Delete it yourself, and remove it again.`);
      if (entriesIn(dirname(path)).length === 0 && existsSync(dirname(path))) rmdirSync(dirname(path));
      // Git may since have given that folder's name to another worktree.
      const owner = readGitFile(join(gitDir, "gitdir"))?.toString().trim();
      if (owner && resolve(gitDir, owner) === join(path, ".git")) await removeFolder(gitDir);

      const tip = existsSync(join(worktree.origin, ".git")) ? await deleteBranch(worktree, services) : null;
      forgetManaged(services, worktree);
      return { ...shown(worktree), tip, unversioned: state.unversioned, rebuilt: state.rebuilt };
    },
  }),
};
