import { basename, dirname } from "node:path";
import { isWithin } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";

/** A checkout and its worktrees are one project, known by the main checkout's folder. */
export function projectOf({ root, git }: Pick<Boundary, "root" | "git">): { folder: string; id: string } {
  const shared = !git || isWithin(git.commonDir, root) ? root : git.commonDir;
  const folder = basename(shared) === ".git" ? dirname(shared) : shared;
  return { folder, id: Bun.SHA256.hash(folder, "hex").slice(0, 24) };
}
