/** Finds the workspace of a folder, and the repository that it belongs to. It reads git's files, and never runs git. */
import { constants, existsSync, lstatSync, openSync, readlinkSync, type Stats } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, isAbsolute, join, resolve } from "node:path";
import { tryOr } from "../../lib/errors.ts";
import { readIfSmall } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { entryAt, isFolder, isWithin, realPath } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import type { Boundary, Workspace } from "../../protocol/run-config.ts";

const MAX_GIT_FILE_BYTES = 1 << 20;

/** The top of the repository that git would find from the real working folder, or else that folder. */
export function findWorkspace(workingDirectory: string, env: Env = process.env): Pick<Boundary, "root" | "git"> {
  if (workingDirectory === "/") {
    throw new XagentError("invalid_request", "The workspace cannot be /. Start in a project's folder, or pass --cwd.");
  }
  for (let root = workingDirectory; root !== "/"; root = dirname(root)) {
    const dotGit = join(root, ".git");
    const entry = lstatSync(dotGit, { throwIfNoEntry: false });
    if (!entry) continue;
    const dir = gitDirOf(root);
    if (dir && isValidGitDir(dir)) {
      if (root !== workingDirectory && !mayWiden(workingDirectory, root, env)) break;
      return { root, git: entry.isDirectory() ? { dir, commonDir: dir } : ownFolders(root, dir) };
    }
    // A broken repository ends the search, or a command could widen the next run's workspace by breaking its own.
    if (!entry.isDirectory() || existsSync(join(dotGit, "config"))) break;
  }
  return { root: workingDirectory, git: null };
}

function pathNamedIn(file: string, lead = ""): string | undefined {
  const text = readGitFile(file)?.toString().trim();
  return text?.startsWith(lead) ? realPath(resolve(dirname(file), text.slice(lead.length))) : undefined;
}

function gitDirOf(root: string): string | undefined {
  const dotGit = join(root, ".git");
  return isFolder(dotGit) ? realPath(dotGit) : pathNamedIn(dotGit, "gitdir: ");
}

/** As gitrepository-layout(5) has it: a valid HEAD, and `objects` and `refs` in the common folder. */
function isValidGitDir(dir: string): boolean {
  if (!isFolder(dir)) return false;
  const head = join(dir, "HEAD");
  const isLink = lstatSync(head, { throwIfNoEntry: false })?.isSymbolicLink();
  const text = isLink ? `ref: ${readlinkSync(head)}` : (readGitFile(head)?.toString() ?? "");
  const folders = [dir, pathNamedIn(join(dir, "commondir")) ?? dir];
  const hasStores = folders.some((at) => isFolder(join(at, "objects")) && isFolder(join(at, "refs")));
  return hasStores && /^(ref:\s*refs\/|[\da-f]{40})/i.test(text);
}

/** Whether a repository further up is the working folder's. One that holds the home folder is too wide to be. */
function mayWiden(workingDirectory: string, root: string, env: Env): boolean {
  const home = realPath(env.HOME || homedir());
  if (isWithin(home, root)) return false;
  const ceilings = (env.GIT_CEILING_DIRECTORIES ?? "").split(":").filter(isAbsolute);
  const isBetween = (at: string) => at !== workingDirectory && isWithin(workingDirectory, at) && isWithin(at, root);
  if (ceilings.some((ceiling) => isBetween(realPath(ceiling)))) return false;

  const [top, dotGit] = [lstatSync(root), lstatSync(join(root, ".git"))];
  const here = lstatSync(workingDirectory, { throwIfNoEntry: false }) ?? top;
  if (here.dev !== top.dev && !/^(1|true|yes|on)$/i.test(env.GIT_DISCOVERY_ACROSS_FILESYSTEM ?? "")) return false;

  const user = process.geteuid?.();
  const isOwn = ({ uid }: Stats) => uid === user || (user === 0 && String(uid) === env.SUDO_UID);
  if (isOwn(top) && isOwn(dotGit)) return true;
  const userConfigs = [join(env.XDG_CONFIG_HOME || join(home, ".config"), "git/config"), join(home, ".gitconfig")];
  return ["/etc/gitconfig", ...(env.GIT_CONFIG_GLOBAL ? [env.GIT_CONFIG_GLOBAL] : userConfigs)]
    .flatMap((file) => configValues(realPath(file), "directory"))
    .some(
      (safe) =>
        safe === "*" || (safe.endsWith("/*") ? isWithin(root, realPath(dirname(safe))) : realPath(safe, home) === root),
    );
}

/** A `.git` file comes with the project, so it could name any folder. It opens one only if that one names it back. */
function ownFolders(root: string, dir: string): Boundary["git"] {
  if (isWithin(dir, root)) return { dir, commonDir: dir };

  const commonDir = pathNamedIn(join(dir, "commondir"));
  if (commonDir) {
    const isItsWorktree = dir === join(commonDir, "worktrees", basename(dir)) && existsSync(join(commonDir, "HEAD"));
    return isItsWorktree && pathNamedIn(join(dir, "gitdir")) === join(root, ".git") ? { dir, commonDir } : null;
  }
  const isItsSubmodule = configValues(join(dir, "config"), "worktree").some((at) => realPath(at, dir) === root);
  return isItsSubmodule ? { dir, commonDir: dir } : null;
}

/** Undefined for anything but a small regular file: in a repository it could as well be a pipe that never ends. */
export function readGitFile(path: string): Buffer | undefined {
  const flags = constants.O_RDONLY | constants.O_NONBLOCK | constants.O_NOFOLLOW;
  return entryAt(path) && tryOr(() => readIfSmall(openSync(path, flags), MAX_GIT_FILE_BYTES), undefined);
}

/** The branch that is checked out, or else the start of the commit's id. */
export function headOf(git: Boundary["git"]): string | null {
  const head = (git && readGitFile(join(git.dir, "HEAD"))?.toString()) ?? "";
  // With reftables, HEAD names a branch that cannot exist.
  const [, branch, commit] = /^ref: refs\/heads\/(?!\.invalid)(.{1,255})|^([\da-f]{7})/.exec(head) ?? [];
  return branch ?? commit ?? null;
}

/** The values of `key` in a file of git's config format, from whichever section. */
export function configValues(path: string, key: string): string[] {
  return (readGitFile(path)?.toString().split("\n") ?? []).flatMap((line) => {
    const [name = "", ...value] = line.split("=");
    return name.trim().toLowerCase() === key ? value.join("=").trim().replace(/^"|"$/g, "") : [];
  });
}

/** The key under which trust and allowed hosts are stored. A repository's worktrees share it. */
export function repositoryOf(workspace: Pick<Boundary, "root" | "git" | "copyOf">): string {
  const { root, git } = workspace.copyOf ?? workspace;
  return !git ? root : basename(git.commonDir) === ".git" ? dirname(git.commonDir) : git.commonDir;
}

/** A checkout and its worktrees are one project, for notes and history. It is known by the main checkout's folder. */
export function projectOf(workspace: Pick<Boundary, "root" | "git" | "copyOf">): { folder: string; id: string } {
  const { root, git } = workspace.copyOf ?? workspace;
  const shared = !git || isWithin(git.commonDir, root) ? root : git.commonDir;
  const folder = basename(shared) === ".git" ? dirname(shared) : shared;
  return { folder, id: Bun.SHA256.hash(folder, "hex").slice(0, 24) };
}

export const workspacesOf = ({ root, git, added = [] }: Boundary): Workspace[] => [{ root, git }, ...added];

export const isGitDir = (folder: string) => ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));
