/** Copies files from a checkout into a new worktree, as clones where the file system has them. It never runs git. */

import {
  chmodSync,
  constants,
  copyFileSync,
  cpSync,
  existsSync,
  mkdirSync,
  readFileSync,
  readlinkSync,
  symlinkSync,
  unlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { basename, dirname, join } from "node:path";
import ignore from "ignore";
import { codeOf } from "../../lib/errors.ts";
import type { Env } from "../../lib/home.ts";
import { isBinary } from "../../lib/media/content.ts";
import { entriesIn, entryAt, isWithin, realPath } from "../../lib/paths.ts";
import { rebuiltPart } from "../../lib/rebuilt.ts";
import { pacer } from "../../lib/wait.ts";
import { invalidRequest } from "../../protocol/errors.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { findWorkspace, readGitFile } from "../../sandbox/git/workspace.ts";
import { loadIgnoreRules } from "../undo/index.ts";

const MAX_ENTRIES = 500_000;

/** Paths from the root. A folder comes before what is in it. */
export interface Listing {
  /** What git does not ignore, tracked or not. */
  work: string[];
  /** The ignored paths that the patterns name. */
  included: string[];
  /** The rebuilt folders, such as node_modules, that they do not name. */
  leftOut: string[];
  /** The folders that have a `.git`. */
  repositories: string[];
}

/** It has the syntax of .gitignore. */
export const includePatterns = (root: string) => new TextDecoder().decode(readGitFile(join(root, ".worktreeinclude")));

export async function listFiles(boundary: Boundary, patterns: string, env: Env, signal?: AbortSignal) {
  const { root, home } = boundary;
  const { ignoreRules, globalPatterns } = await loadIgnoreRules();
  const isIgnored = ignoreRules(boundary, globalPatterns(env));
  const named = ignore({ ignorecase: false, allowRelativePaths: true }).add(patterns);
  const listing: Listing = { work: [], included: [], leftOut: [], repositories: [] };
  const pace = pacer(signal);

  async function walk(folder: string, isInIgnored: boolean) {
    await pace();
    if (listing.work.length + listing.included.length > MAX_ENTRIES)
      throw invalidRequest(`${root} has over ${MAX_ENTRIES} files to copy. Have git ignore those that are not needed.`);
    for (const entry of entriesIn(join(root, folder))) {
      const [path, isFolder] = [join(folder, entry.name), entry.isDirectory()];
      if (entry.name === ".git" && !isInIgnored) listing.repositories.push(folder);
      if (entry.name === ".git" || join(root, path) === home) continue;
      const ignored = isInIgnored || isIgnored(path, isFolder);
      if (!ignored) listing.work.push(path);
      // A cache's folder often has a .gitignore that ignores all of it, itself too.
      else if (named.ignores(isFolder ? `${path}/` : path) || (entry.name === ".gitignore" && !isInIgnored))
        listing.included.push(path);
      else if (isFolder && rebuiltPart(entry.name, () => true) && !patterns.includes(entry.name)) {
        // A pattern such as `.env` is not meant for the packages in there.
        listing.leftOut.push(path);
        continue;
      }
      if (isFolder && (!ignored || patterns)) await walk(path, ignored);
    }
  }
  await walk("", false);
  return listing;
}

/** Keeps modes and times. It replaces nothing, and leaves out what has gone, is closed, or is a pipe or a socket. */
export async function copyFiles(from: string, to: string, paths: string[], signal?: AbortSignal) {
  const pace = pacer(signal);
  const folders = new Map<string, boolean>();
  const copied: string[] = [];
  for (const path of paths) {
    await pace();
    const [source, target] = [join(from, path), join(to, path)];
    const stats = entryAt(source);
    if (!stats || entryAt(target) || !folders.getOrInsertComputed(dirname(target), makeRealFolder)) continue;
    try {
      if (stats.isSymbolicLink()) symlinkSync(readlinkSync(source), target);
      else if (stats.isDirectory()) {
        mkdirSync(target);
        chmodSync(target, stats.mode | 0o700);
      } else if (stats.isFile()) {
        copyFileSync(source, target, constants.COPYFILE_FICLONE);
        utimesSync(target, stats.atimeMs / 1000, stats.mtimeMs / 1000);
      } else continue;
      copied.push(path);
    } catch (error) {
      if (codeOf(error) !== "ENOENT" && codeOf(error) !== "EACCES") throw error;
    }
  }
  return copied;
}

/** False if the commit has a link or a file there: a copy must not be written through a link. */
function makeRealFolder(path: string): boolean {
  if (realPath(path) !== path) return false;
  if (!entryAt(path) && makeRealFolder(dirname(path))) mkdirSync(path);
  return !!entryAt(path)?.isDirectory();
}

/** Installers write the project's path into these: scripts, and the records of Python's editable installs. */
const HOLDS_PATHS = /(^|\/)\.?bin\/[^/]+$|\.(pth|egg-link)$|\/__editable__[^/]*\.py$/;

/** Copies ignored files. Paths into the checkout are changed, or a copied venv would go on testing the original code. */
export async function copyIncluded(from: Boundary, to: Boundary, paths: string[], signal?: AbortSignal) {
  const staysHidden = (path: string) => !isHidden(from, join(from.root, path)) || isHidden(to, join(to.root, path));
  for (const path of await copyFiles(from.root, to.root, paths.filter(staysHidden), signal)) {
    const copy = join(to.root, path);
    const stats = entryAt(copy);
    if (stats?.isSymbolicLink()) repointLink(copy, from.root, to.root);
    if (!stats?.isFile() || stats.size > 1_000_000 || !(stats.mode & 0o200) || !HOLDS_PATHS.test(path)) continue;
    const bytes = readFileSync(copy);
    if (bytes.includes(from.root) && !isBinary(bytes))
      writeFileSync(
        copy,
        bytes.toString().replace(pathsInto(from.root), (_, rest) => to.root + rest),
      );
  }
}

/** Finds the paths in a text that begin with `root`. Its group is the rest of the path. */
export const pathsInto = (root: string) =>
  new RegExp(`(?<![\\w./-])${RegExp.escape(root)}(?![\\w.-])([^\\s"'\`,;:=&|()<>*?]*)`, "g");

function repointLink(link: string, from: string, to: string) {
  const target = readlinkSync(link);
  if (!isWithin(target, from)) return;
  unlinkSync(link);
  symlinkSync(to + target.slice(from.length), link);
}

/** What the checkouts of a repository share, and what each has for itself. */
const COMMON = /^(refs|packed-refs|reftable|shallow|info)$/;
const OWN = /^(HEAD|index|sharedindex\..*|info)$/;

/**
 * Gives `to` a repository of its own, with the same branches and index. It borrows the objects, so it costs little, and
 * nothing that is committed or stashed there reaches the original.
 */
export function copyRepository(from: string, to: string) {
  const { root, git } = findWorkspace(from);
  if (!git || root !== from || !existsSync(to)) return;
  const dotGit = join(to, ".git");
  for (const folder of ["refs", "objects/info"]) mkdirSync(join(dotGit, folder), { recursive: true });
  writeFileSync(join(dotGit, "objects/info/alternates"), `${join(git.commonDir, "objects")}\n`);
  const parts = (dir: string, names: RegExp) =>
    entriesIn(dir).flatMap(({ name }) => (names.test(name) ? join(dir, name) : []));
  for (const path of [...parts(git.commonDir, COMMON), ...parts(git.dir, OWN)])
    cpSync(path, join(dotGit, basename(path)), { recursive: true, verbatimSymlinks: true, preserveTimestamps: true });
  // These two would say that the files are somewhere else.
  const config = readGitFile(join(git.commonDir, "config"))?.toString() ?? "";
  writeFileSync(join(dotGit, "config"), config.replace(/^\s*(worktree|bare)\s*=.*$/gim, ""));
}
