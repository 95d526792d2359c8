/** Merges a worktree. The merge is tried among git's objects first: only a clean one touches a branch or a file. */
import { cpSync, existsSync } from "node:fs";
import { join } from "node:path";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { findGuarded } from "../../sandbox/git/guarded-paths.ts";
import { makeTempFolder } from "../../sandbox/platform/temp-folder.ts";
import { branchOf, fieldsOf, type Git, gitIn, lineOf } from "./git.ts";
import { type ManagedWorktree, withoutInternals } from "./records.ts";
import { gitInWorktree, liveRunsIn, uncommittedIn } from "./state.ts";

const USAGE_ERROR = 129;
/** So that neither git's defaults nor its config make a fast-forward do more than that. */
const SAFE_MERGE = ["--no-autostash", "--no-overwrite-ignore", "--no-verify-signatures", "--no-squash"];

/** What git keeps in a checkout's own folder while an operation waits for the person. */
const UNFINISHED = {
  MERGE_HEAD: "a merge",
  "rebase-merge": "a rebase",
  "rebase-apply": "a rebase",
  CHERRY_PICK_HEAD: "a cherry-pick",
  REVERT_HEAD: "a revert",
};

type Draft = { commit: string } | { conflicts: string[] };

export async function mergeWorktree(worktree: ManagedWorktree, message: string | undefined, services: Services) {
  const { origin, path, base } = worktree;
  const [runId] = [path, origin].flatMap((root) => liveRunsIn(services, root));
  if (runId)
    throw new XagentError(
      "session_busy",
      `${runId} is at work in one of the two checkouts. Wait for it, or interrupt it.`,
    );

  await using temp = makeTempFolder();
  const [inWorktree, inOrigin] = [gitInWorktree(worktree, services, [temp.path]), gitIn(origin, services, [])];
  if ((await branchOf(inOrigin)) !== base) {
    throw invalidRequest(
      `${origin} is no longer on ${base ?? "a detached HEAD"}. Go back to it, or run there: git merge ${worktree.branch}`,
    );
  }
  await assertNoUnfinishedWork(inWorktree, worktree);
  const [ours, committed] = await Promise.all([
    lineOf(inOrigin, ["rev-parse", "HEAD"]),
    lineOf(inWorktree, ["rev-parse", "HEAD"]),
  ]);
  const theirs =
    (await uncommittedIn(inWorktree)) > 0 ? await draftCommit(inWorktree, worktree, message, temp.path) : committed;
  const unchanged = { ...withoutInternals(worktree), head: ours };

  const branch = (await branchOf(inWorktree)) ?? worktree.branch;
  const merged = await draftMerge(inOrigin, ours, theirs, `Merge branch '${branch}'`);
  if ("conflicts" in merged) return { ...unchanged, outcome: "conflicts" as const, files: merged.conflicts };
  if (merged.commit === ours) return { ...unchanged, outcome: "nothing_to_merge" as const, files: [] };

  const { output } = await inOrigin(["diff-tree", "-r", "-z", "--name-only", ours, merged.commit]);
  await assertPlainFiles(output, [inWorktree, inOrigin], worktree, services);
  await inOrigin(["merge", "--quiet", "--ff-only", ...SAFE_MERGE, merged.commit]);
  if (theirs !== committed) await inWorktree(["reset", "--quiet", theirs]);
  return { ...withoutInternals(worktree), head: merged.commit, outcome: "merged" as const, files: fieldsOf(output) };
}

/** Or else conflict markers, or half of a rebase, would be merged as finished work. */
async function assertNoUnfinishedWork(git: Git, { gitDir, path }: ManagedWorktree) {
  const [, operation] = Object.entries(UNFINISHED).find(([name]) => existsSync(join(gitDir, name))) ?? [];
  if (operation) throw invalidRequest(`${path} is in the middle of ${operation}. Finish or abort it there first.`);
  if (await lineOf(git, ["ls-files", "--unmerged"]))
    throw invalidRequest(`${path} has unresolved conflicts. Resolve them there first.`);
}

/** A commit of all that the worktree holds, on no branch yet. */
async function draftCommit(git: Git, { gitDir, path }: ManagedWorktree, message: string | undefined, temp: string) {
  if (!message)
    throw invalidRequest(`${path} has uncommitted changes. Commit them there, or merge with --commit "a message".`);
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
    throw invalidRequest(
      "Both sides have new commits, and trying that merge takes git 2.38. Upgrade git, or merge with git itself.",
    );
  const [tree = "", ...conflicts] = fieldsOf(output);
  if (code !== 0) return { conflicts };
  return { commit: await lineOf(git, ["commit-tree", tree, "-p", ours, "-p", theirs, "-m", message]) };
}

/** Refuses files that xagent's git could not write properly, since a merge must not stop halfway. */
async function assertPlainFiles(paths: string, gits: Git[], { origin, branch }: ManagedWorktree, services: Services) {
  const byHand = `Look at it, and merge with git itself: git merge ${branch}`;
  const boundary = boundaryAt(origin, services);
  const guarded = findGuarded(boundary);
  const why = fieldsOf(paths)
    .map((path) => whyOutside(boundary, join(origin, path), guarded))
    .find(Boolean);
  if (why) throw invalidRequest(`Nothing was merged: ${why}. ${byHand}`);
  for (const git of gits) {
    const fields = fieldsOf((await git(["check-attr", "-z", "--stdin", "filter"], { input: paths })).output);
    const at = fields.findIndex((value, at) => at % 3 === 2 && value !== "unspecified" && value !== "unset");
    if (at >= 0)
      throw invalidRequest(
        `Nothing was merged: ${fields[at - 2]} needs the filter ${fields[at]}, and xagent runs none. ${byHand}`,
      );
  }
}
