/** What became of a worktree, in words. */

import { counted } from "../../lib/text.ts";
import type { Result } from "../../runtime/method-table.ts";
import { plainLine } from "../../ui/plain.ts";
import { namePaths, type Worktree, type WorktreeState, workAtRisk } from "./schemas.ts";

export const describeWork = (worktree: WorktreeState) => workAtRisk(worktree).join(", ") || "no work of its own";

export const afterOpening = ({ name, branch, path, base }: Worktree, created: boolean) =>
  created
    ? `Made the worktree ${name} in ${path}, on ${branch}, from the last commit${base ? ` of ${base}` : ""}.`
    : `In the worktree ${name}, at ${path}.`;

export function afterMerging({ outcome, name, files, head, path, ...worktree }: Result<"worktrees.merge">): string {
  const base = worktree.base ?? head.slice(0, 7);
  switch (outcome) {
    case "merged":
      return `Merged ${name} into ${base}: ${counted(files.length, "file")} changed.`;
    case "nothing_to_merge":
      return `${base} already has everything in ${name}.`;
    case "conflicts":
      return [
        `Nothing was changed, because ${name} and ${base} conflict in:`,
        ...files.map((file) => `  ${plainLine(file, 1_000)}`),
        `Resolve that in ${path} with \`git merge ${base}\`, or ask the agent to, then merge again.`,
      ].join("\n");
  }
}

export function afterRemoving({ name, branch, tip, unversioned, rebuilt }: Result<"worktrees.remove">): string {
  const gone = [...unversioned, ...rebuilt];
  const removed = `Removed ${name}${tip ? `, and the branch ${branch}, which was at ${tip.slice(0, 7)}` : ""}.`;
  return gone.length > 0 ? `${removed} With it went ${namePaths(gone)}.` : removed;
}
