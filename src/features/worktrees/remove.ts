import { existsSync, rmdirSync } from "node:fs";
import { dirname, join, resolve } from "node:path";
import * as z from "zod";
import { defineMethod } from "../../core/method.ts";
import { settleAbandoned, waitForRun } from "../../core/run/liveness.ts";
import { entriesIn } from "../../core/sandbox/git-files.ts";
import { removeFolder } from "../../core/sandbox/temp-folder.ts";
import type { Services } from "../../core/services.ts";
import { withinTime } from "../../core/wait.ts";
import { Cwd } from "../../core/workspace/boundary-at.ts";
import { readGitFile } from "../../core/workspace/root.ts";
import { XagentError } from "../../protocol/errors.ts";
import { heldBy, Worktree, WorktreeState } from "../../protocol/worktrees.ts";
import { cannot, commitOf, gitIn } from "./git.ts";
import { forgetManaged, getManaged, type Managed, shown } from "./records.ts";
import { liveRunsIn, stateOf } from "./state.ts";

const MAX_WAIT_MS = 10_000;

export const method = defineMethod({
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
    await settleAbandoned(services);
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
});

async function interruptRunsIn(root: string, services: Services, closing: AbortSignal) {
  const { store, liveRuns, bells } = services;
  for (let [runId] = liveRunsIn(services, root); runId; [runId] = liveRunsIn(services, root)) {
    const id = runId;
    liveRuns.get(id)?.stop({ code: "aborted", reason: "Its worktree was removed." });
    store.runs.askInterrupt(id);
    bells.control.ring();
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
