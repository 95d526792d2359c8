import * as z from "zod";
import { counted, listSome, visible } from "../../lib/text.ts";

export const WorktreeName = z
  .string()
  .trim()
  .regex(/^[A-Za-z\d][\w-]{0,59}$/, "must be up to 60 letters, digits, dashes and underscores, such as fix-login");

export const Worktree = z.object({
  name: z.string(),
  path: z.string(),
  branch: z.string(),
  origin: z.string().describe("The checkout that it was made from, and is merged back into."),
  base: z.string().nullable().describe("The branch that was checked out there. Null if none was."),
  createdAt: z.string(),
});
export type Worktree = z.infer<typeof Worktree>;

export const WorktreeState = Worktree.extend({
  uncommitted: z.int().describe("How many files are changed or untracked."),
  unmerged: z.int().describe("How many commits its base does not have."),
  unversioned: z
    .array(z.string())
    .describe("Ignored files, and changed ones marked skip-worktree or assume-unchanged. A folder ends in a slash."),
  rebuilt: z.array(z.string()).describe("Ignored paths that a tool makes again, such as node_modules/."),
  liveRunIds: z.array(z.string()),
  problem: z.string().nullable().describe("Why its work cannot be counted, or why else it is not safe to remove."),
});
export type WorktreeState = z.infer<typeof WorktreeState>;

const some = (count: number, noun: string) => count > 0 && counted(count, noun);

const MAX_NAMED = 20;

const onOneLine = (path: string) => visible(path).replaceAll("\n", " ");

export const namePaths = (paths: string[]) => listSome(paths.map(onOneLine), MAX_NAMED);

/** What would be lost if the worktree were removed. */
export const workAtRisk = ({ liveRunIds, uncommitted, unmerged, unversioned, problem }: WorktreeState): string[] =>
  [
    some(liveRunIds.length, "live run"),
    some(uncommitted, "uncommitted file"),
    some(unmerged, "unmerged commit"),
    unversioned.length > 0 && `files that git does not keep (${namePaths(unversioned)})`,
    problem,
  ].flatMap((words) => words || []);
