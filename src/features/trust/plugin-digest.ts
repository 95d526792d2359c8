import { lstatSync, readFileSync, readlinkSync } from "node:fs";
import { sortedEntries } from "../../lib/paths.ts";
import type { Plugin } from "../../protocol/run-config.ts";
import { pluginSizeCheck } from "../../runtime/plugins.ts";
import type { Store } from "../../store/store.ts";

/** What git, installers, interpreters, Finder and Claude Code fill by themselves. The lock files beside them do count. */
const GENERATED = new Set([".git", "node_modules", ".venv", "__pycache__", ".DS_Store", ".in_use"]);

/** A file system's clock may tick this slowly, so a file changed more lately can change again and keep its time. */
const TICK_MS = 2_000;

interface Remembered {
  folder: string;
  digest: string;
  /** The ctime of each file and folder, which no program can set back. A new file changes its folder's. */
  times: [path: string, changedAt: number][];
}

const keyOf = (name: string) => `plugin-digest:${name}`;

const changedAt = (path: string) => lstatSync(path, { throwIfNoEntry: false })?.ctimeMs ?? Number.POSITIVE_INFINITY;

/** Changes when any of the plugin's files does. Every launch asks, so they are read only after a change. */
export function pluginDigest(
  { name, folder }: Pick<Plugin, "name" | "folder">,
  settings: Store["settings"],
  now = Date.now(),
): string {
  const last: Remembered | null = JSON.parse(settings.get(keyOf(name)) ?? "null");
  // A folder comes before what is in it, so nothing is looked for in one that has been replaced.
  if (last?.folder === folder && last.times.every(([path, time]) => changedAt(folder + path) === time))
    return last.digest;

  const paths: string[] = [];
  const measure = pluginSizeCheck(folder);
  const digest = folderDigest(folder, (path) => {
    measure(path);
    paths.push(path.slice(folder.length));
  });
  const times: Remembered["times"] = paths.map((path) => [path, changedAt(folder + path)]);
  if (times.every(([, time]) => time < now - TICK_MS))
    settings.set(keyOf(name), JSON.stringify({ folder, digest, times } satisfies Remembered));
  return digest;
}

export const forgetDigest = (name: string, settings: Store["settings"]) => settings.remove(keyOf(name));

/** A link counts by where it points. */
function folderDigest(folder: string, onPath: (path: string) => void): string {
  onPath(folder);
  const parts = sortedEntries(folder)
    .filter(({ name }) => !GENERATED.has(name))
    .map((entry) => {
      const path = `${folder}/${entry.name}`;
      if (entry.isDirectory()) return [entry.name, "folder", folderDigest(path, onPath)];
      onPath(path);
      if (entry.isSymbolicLink()) return [entry.name, "link", readlinkSync(path)];
      return [entry.name, "file", entry.isFile() && Bun.SHA256.hash(readFileSync(path), "hex")];
    });
  return Bun.SHA256.hash(JSON.stringify(parts), "hex");
}
