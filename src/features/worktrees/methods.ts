import { join, relative } from "node:path";
import * as z from "zod";
import { isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import { defineMethod } from "../../runtime/method.ts";
import { Cwd } from "../../runtime/project.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { makeWorktree, removeWorktree } from "./lifecycle.ts";
import { mergeWorktree } from "./merge.ts";
import { findManaged, getManaged, managedIn, repositoryAt, withoutInternals } from "./records.ts";
import { Worktree, WorktreeName, WorktreeState } from "./schemas.ts";
import { stateOf } from "./state.ts";

export const methods = {
  "worktrees.create": defineMethod({
    description:
      "Makes a git worktree in xagent's home, on a new branch from the last commit. A run whose `cwd` is in it works there.",
    params: z.strictObject({ cwd: Cwd, name: WorktreeName.optional().describe("By default a random one.") }),
    result: Worktree,
    handle: async ({ cwd, name }, { services }) => withoutInternals(await makeWorktree(services, cwd, name)),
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
        throw invalidRequest(
          `${path} is gone, or is no worktree now. Clear it away with: xagent worktree remove ${worktree.name}`,
        );
      }
      const same = realPath(join(path, relative(root, folder)));
      const latest = services.store.sessions.list(path, 1_000).find(({ title }) => title !== "");
      const workingDirectory = isWithin(same, path) && isFolder(same) ? same : path;
      return { ...withoutInternals(worktree), created, workingDirectory, sessionId: latest?.sessionId ?? null };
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
    handle: ({ cwd, name, commit }, { services }) => mergeWorktree(getManaged(services, cwd, name), commit, services),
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
    handle: ({ cwd, name, force }, { services, connection }) =>
      removeWorktree(getManaged(services, cwd, name), force, services, connection.signal),
  }),
};
