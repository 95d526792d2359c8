/** Keeps git working in the sandbox when a rule forbids reading a tracked file. */

import { join } from "node:path";
import { entryAt } from "../../lib/paths.ts";
import type { Run } from "../../runtime/feature.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { fieldsOf, gitIn } from "../worktrees/index.ts";

/**
 * git reads a file whose times it cannot trust: one that was touched, or written in the same second as the index.
 * If it may not, it takes the file for changed, and `git add -A` fails. So xagent's own git, which may, looks first.
 * That changes only the times that the index remembers.
 */
export async function refreshIndex({ config: { sandbox }, services }: Run) {
  const { root } = sandbox;
  const git = gitIn(root, services, []);
  const tracked = fieldsOf((await git(["ls-files", "-z"])).output).map((path) => join(root, path));
  const closed = tracked.filter((path) => isHidden(sandbox, path));
  if (closed.length === 0) return;
  const newest = closed.reduce((time, path) => Math.max(time, entryAt(path)?.mtimeMs ?? 0), 0);
  await Bun.sleep(Math.max(0, Math.min(newest - Date.now(), 0) + 1_020));
  await git(["update-index", "-q", "--unmerged", "--refresh", "--force-write-index"], { allowed: [1] });
}
