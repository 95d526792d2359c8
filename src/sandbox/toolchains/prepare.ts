/**
 * Prepares a workspace's cache folder before a command: creates it, shares the person's downloads into it, and removes
 * the caches of projects that have long been unused.
 */
import { existsSync, lutimesSync, mkdirSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import { type Env, makePrivateFolder } from "../../lib/home.ts";
import { newId } from "../../lib/ids.ts";
import { entriesIn, entryAt } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../boundary/hidden.ts";
import { removeFolder } from "../platform/temp-folder.ts";
import { projectsOf, runsScripts, type ToolUse, toolFolders, usedTools } from "./environment.ts";
import { PNPM_STORE, switchStore } from "./pnpm.ts";
import { addFiles, matches, putFile, share } from "./share.ts";
import { TOOLCHAINS } from "./table.ts";

/** Each link takes a block of disk. Past this many, downloading what one project needs is cheaper. */
const MAX_SHARED = { online: 20_000, offline: 200_000 };
const MAY_INSTALL = /\b(add|ci|i|install|update|up|upgrade|fetch|download|dlx|x|npx|bunx|pnpx|make|just|sh)\b/;
const SAYS_OFFLINE = /(?<!\S)(--offline|GOPROXY=off|mvnw? (\S+ )*-o)(?!\S)/;

/** The person may install more at any time, so sharing is repeated, but for at most a hundredth of the time. */
const RESHARE_AFTER = { times: 100, atLeastMs: 2_000 };
const shared = new Map<string, { done: Promise<void>; dueAt: number }>();

function whenDue(key: string, work: () => Promise<void>): Promise<void> {
  const [last, start] = [shared.get(key), performance.now()];
  if (last && start < last.dueAt) return last.done;
  const next = { dueAt: Number.POSITIVE_INFINITY, done: work() };
  shared.set(key, next);
  return next.done.finally(() => {
    next.dueAt = start + Math.max(RESHARE_AFTER.atLeastMs, (performance.now() - start) * RESHARE_AFTER.times);
  });
}

/** Returns the function to call when the command has ended. */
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
    for (const { folder, original } of moved) {
      if (!(folder.always || folder.files) || hides(original)) continue;
      const own = join(cache, folder.own);
      await share(folder.always ?? {}, { original, own, limit, isHidden: hides });
      addFiles(own, () => folder.files?.(original, { env, projects, own }) ?? {});
    }
  };
  await whenDue(`${cache} ${use.cwd} ${moved.length}`, shareAlways);
  for (const { tool, folder, original } of moved) {
    const { downloads } = folder;
    if (!downloads || !used.has(tool) || (tool.installsApart && !mayInstall) || hides(original)) continue;
    const own = join(cache, folder.own);
    await whenDue(`${own} ${limit}`, () => share(downloads, { original, own, limit, isHidden: hides }));
  }

  const usesPnpm = used.has(TOOLCHAINS.pnpm);
  if (!moved.some(({ folder }) => folder === PNPM_STORE) || !(usesPnpm || runsScripts(use.text))) return () => {};
  return switchStore(projects, join(cache, PNPM_STORE.own), env, use.text, usesPnpm);
}

const HOUR_MS = 3_600_000;
const KEEP_MS = 30 * 24 * HOUR_MS;

/** Files in a checkout that stop working without the interpreter, packages or program that they name. */
const MAY_NAME_CACHE = [
  ".git/hooks/*",
  ...["", "*/", "*/*/"].flatMap((folder) =>
    ["*/pyvenv.cfg", ".pnp.cjs", "node_modules/.modules.yaml"].map((file) => folder + file),
  ),
];

const notedAt = new Map<string, number>();

/** It holds the workspace's path. */
const OWNER = ".workspace";

/** A cache's age is that of its folder. Caches grow only through commands, so this is also when old ones go. */
function noteUse(cache: string, root: string) {
  const now = new Date();
  if (now.getTime() - (notedAt.get(cache) ?? 0) < HOUR_MS) return;
  notedAt.set(cache, now.getTime());
  if (!entryAt(join(cache, OWNER))) putFile(join(cache, OWNER), () => ({ bytes: root }));
  lutimesSync(cache, now, now);
  setImmediate(pruneCaches, dirname(cache));
}

function isNeeded(cache: string): boolean {
  const root = textOrEmpty(join(cache, OWNER));
  if (!root) return false;
  return MAY_NAME_CACHE.some((pattern) =>
    matches(root, pattern).some(([path]) => textOrEmpty(join(root, path)).includes(basename(cache))),
  );
}

/** Another process does the removing, and may outlast this one. */
function pruneCaches(folder: string) {
  const now = new Date();
  for (const entry of entriesIn(folder)) {
    const path = join(folder, entry.name);
    if (!entry.isDirectory() || now.getTime() - (entryAt(path)?.mtimeMs ?? now.getTime()) < KEEP_MS) continue;
    try {
      if (isNeeded(path)) {
        lutimesSync(path, now, now);
        continue;
      }
      // Renamed first, so that its workspace never finds half a cache.
      const renamed = join(folder, newId("old"));
      renameSync(path, renamed);
      void removeFolder(renamed);
    } catch {
      // Another xagent was first.
    }
  }
}
