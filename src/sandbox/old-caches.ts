/** Each workspace has a cache folder of its own, and nothing else would remove that of a project long left behind. */
import { lutimesSync, renameSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { newId } from "../lib/ids.ts";
import { entriesIn, entryAt } from "./git-files.ts";
import { removeFolder } from "./temp-folder.ts";
import { textOf } from "./tools/settings.ts";
import { matches, putFile } from "./tools/share.ts";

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
export function noteUse(cache: string, root: string) {
  const now = new Date();
  if (now.getTime() - (notedAt.get(cache) ?? 0) < HOUR_MS) return;
  notedAt.set(cache, now.getTime());
  if (!entryAt(join(cache, OWNER))) putFile(join(cache, OWNER), () => ({ bytes: root }));
  lutimesSync(cache, now, now);
  setImmediate(pruneCaches, dirname(cache));
}

function isNeeded(cache: string): boolean {
  const root = textOf(join(cache, OWNER));
  if (!root) return false;
  return MAY_NAME_CACHE.some((pattern) =>
    matches(root, pattern).some(([path]) => textOf(join(root, path)).includes(basename(cache))),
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
      const doomed = join(folder, newId("old"));
      renameSync(path, doomed);
      void removeFolder(doomed);
    } catch {
      // Another xagent was first.
    }
  }
}
