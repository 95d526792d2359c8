/** Makes ready the folders that a command may write in but could not itself create or fill. */
import { existsSync, mkdirSync } from "node:fs";
import { join } from "node:path";
import { type Env, makePrivateFolder } from "../lib/home.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { noteUse } from "./old-caches.ts";
import { projectsOf, runsScripts, type ToolUse, toolFolders, usedTools } from "./tools/folders.ts";
import { switchStore } from "./tools/pnpm.ts";
import { addFiles, share } from "./tools/share.ts";
import { PNPM_STORE, TOOLS } from "./tools/table.ts";
import { isHidden } from "./workspace/boundary.ts";

/** Each link takes a block of disk. Past this many, downloading what one project needs is cheaper. */
const MAX_SHARED = { online: 20_000, offline: 200_000 };
const MAY_INSTALL = /\b(add|ci|i|install|update|up|upgrade|fetch|download|dlx|x|npx|bunx|pnpx|make|just|sh)\b/;
const SAYS_OFFLINE = /(?<!\S)(--offline|GOPROXY=off|mvnw? (\S+ )*-o)(?!\S)/;

/** The person may install more at any time, so sharing is repeated, but for at most a hundredth of the time. */
const REST = { times: 100, atLeastMs: 2_000 };
const shared = new Map<string, { done: Promise<void>; dueAt: number }>();

function whenDue(key: string, work: () => Promise<void>): Promise<void> {
  const [last, start] = [shared.get(key), performance.now()];
  if (last && start < last.dueAt) return last.done;
  const next = { dueAt: Number.POSITIVE_INFINITY, done: work() };
  shared.set(key, next);
  return next.done.finally(() => {
    next.dueAt = start + Math.max(REST.atLeastMs, (performance.now() - start) * REST.times);
  });
}

/** Gives what is to be done when the command has ended. */
export async function prepareFolders(boundary: Boundary, cache: string, env: Env, use: ToolUse): Promise<() => void> {
  const { git, enclosure, root } = boundary;
  if (!existsSync(cache)) makePrivateFolder(cache);
  if (!enclosure) noteUse(cache, root);
  // A bare repository has no logs until a worktree's first commit.
  if (git && git.commonDir !== git.dir) mkdirSync(join(git.commonDir, "logs"), { recursive: true });

  const hides = (path: string) => isHidden(boundary, path);
  const used = usedTools(boundary, use);
  const projects = projectsOf(boundary, use);
  const moved = toolFolders(env, boundary, use).filter(({ isMoved }) => isMoved);
  const limit = boundary.network && !SAYS_OFFLINE.test(use.text) ? MAX_SHARED.online : MAX_SHARED.offline;
  const mayInstall = MAY_INSTALL.test(use.text);
  const shareAlways = async () => {
    for (const { folder, theirs } of moved) {
      if (!(folder.always || folder.files) || hides(theirs)) continue;
      const own = join(cache, folder.own);
      await share(folder.always ?? {}, { theirs, own, limit, isHidden: hides });
      addFiles(own, () => folder.files?.(theirs, { env, projects, own }) ?? {});
    }
  };
  await whenDue(`${cache} ${use.cwd} ${moved.length}`, shareAlways);
  for (const { tool, folder, theirs } of moved) {
    const { downloads } = folder;
    if (!downloads || !used.has(tool) || (tool.installsApart && !mayInstall) || hides(theirs)) continue;
    const own = join(cache, folder.own);
    await whenDue(`${own} ${limit}`, () => share(downloads, { theirs, own, limit, isHidden: hides }));
  }

  const usesPnpm = used.has(TOOLS.pnpm);
  if (!moved.some(({ folder }) => folder === PNPM_STORE) || !(usesPnpm || runsScripts(use.text))) return () => {};
  return switchStore(projects, join(cache, PNPM_STORE.own), env, use.text, usesPnpm);
}
