import * as z from "zod";
import { realFolder } from "../../lib/paths.ts";
import { FileChange } from "../../protocol/changes.ts";
import { defineMethod } from "../../runtime/method.ts";
import { findWorkspace, headOf } from "../../sandbox/git/workspace.ts";
import { findSandbox } from "../../sandbox/platform/find.ts";
import { MAX_CHARS, uncommittedChanges } from "./diff.ts";

export const methods = {
  "workspace.diff": defineMethod({
    description:
      "Gives a repository's uncommitted changes, staged or not, and its untracked files. git runs in the sandbox, read-only.",
    params: z.strictObject({ cwd: z.string().min(1) }),
    result: z.object({
      root: z.string(),
      files: z.array(FileChange),
      truncated: z.boolean().describe(`Patches stop after ${MAX_CHARS} characters in all.`),
    }),
    handle: ({ cwd }, { services, connection }) => uncommittedChanges(cwd, services, connection.signal),
  }),

  "workspace.status": defineMethod({
    description: "Gives a folder's workspace, its branch, and the level of the sandbox. It runs no git.",
    params: z.strictObject({ cwd: z.string().min(1) }),
    result: z.object({
      root: z.string(),
      branch: z.string().nullable().describe("The start of the commit's id when detached. Null outside a repository."),
      sandbox: z.enum(["full", "reduced", "none"]),
    }),
    async handle({ cwd }, { services }) {
      const { root, git } = findWorkspace(realFolder(cwd));
      return { root, branch: headOf(git), sandbox: (await findSandbox(services.env)).level };
    },
  }),
};
