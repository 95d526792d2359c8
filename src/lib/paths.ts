import { type Dirent, existsSync, lstatSync, readdirSync, readlinkSync, realpathSync, statSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { CodedError, tryOr } from "./errors.ts";

const MAX_LINKS = 40;

export const isWithin = (path: string, folder: string) =>
  path.startsWith(folder) && (path.length === folder.length || path[folder.length] === "/" || folder === "/");

export const isWithinAny = (path: string, folders: string[]) => folders.some((folder) => isWithin(path, folder));

export const expandTilde = (path: string) => (path === "~" || path.startsWith("~/") ? homedir() + path.slice(1) : path);

export const isFolder = (path: string) => tryOr(() => statSync(path).isDirectory(), false);

export const isFile = (path: string) => tryOr(() => statSync(path, { throwIfNoEntry: false })?.isFile(), false);

/** `root`, and each folder on the way from there to `folder`. */
export const foldersDownTo = (folder: string, root: string): string[] =>
  folder === root || !isWithin(folder, root) ? [root] : [...foldersDownTo(dirname(folder), root), folder];

/** By name, so that what is made of a folder is the same on every file system. */
export const sortedEntries = (folder: string) =>
  readdirSync(folder, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));

export const folderOf = (path: string) => (isFolder(path) ? path : dirname(path));

const linkTarget = (path: string) =>
  entryAt(path)?.isSymbolicLink() ? tryOr(() => readlinkSync(path), undefined) : undefined;

/** Where a path really leads, also when its end does not exist yet or is a dangling link. */
export function realPath(path: string, from = process.cwd()): string {
  let links = 0;
  const follow = (absolute: string): string => {
    // Asked first because a throw is slow, and most hidden paths do not exist.
    if (existsSync(absolute)) {
      try {
        return realpathSync.native(absolute);
      } catch {
        // It has just gone, or is a pipe behind /dev/fd.
      }
    }
    const folder = follow(dirname(absolute));
    const here = join(folder, basename(absolute));
    const target = links < MAX_LINKS ? linkTarget(here) : undefined;
    if (target === undefined) return here;
    links++;
    return follow(isAbsolute(target) ? target : `${folder}/${target}`);
  };
  return follow(resolve(from, expandTilde(path)));
}

export function realFolder(cwd: string): string {
  const folder = realPath(cwd);
  if (isFolder(folder)) return folder;
  throw new CodedError("invalid_request", `The working folder ${cwd} does not exist. Name one that does, with --cwd.`);
}

export const entryAt = (path: string) => tryOr(() => lstatSync(path, { throwIfNoEntry: false }), undefined);

export const entriesIn = (folder: string): Dirent[] =>
  entryAt(folder)?.isDirectory() ? tryOr(() => readdirSync(folder, { withFileTypes: true }), []) : [];
