/** Where git keeps what a command must write, and what it must not: the files that make git run a program. */
import { type Dirent, existsSync, lstatSync, readdirSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { expandTilde, isFolder, isWithin, realPath } from "../lib/paths.ts";
import type { Boundary, Workspace } from "../protocol/run-config.ts";
import { configValues, findWorkspace, readGitFile } from "./workspace/root.ts";

const SHARED_FOLDERS = ["objects", "refs", "logs", "reftable", "rr-cache", "lfs"];
/** Git replaces each of these through a lock beside it. */
const SHARED_FILES = ["packed-refs", "packed-refs.new", "config", "shallow", "gc.pid", "gc.log", "info"];
const RUNS_PROGRAMS = ["hooks", "config", "config.worktree", "commondir"];

/** From githooks(5). */
export const HOOK_NAMES = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
  commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
  post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`.split(/\s+/);

/** Far above any real nesting of submodules, and a bound on what a command can make the agent walk. */
const MAX_FOLDERS = 4_000;

export const isGitDir = (folder: string) => ["HEAD", "objects", "refs"].every((name) => existsSync(join(folder, name)));

export const workspacesOf = ({ root, git, added = [] }: Boundary): Workspace[] => [{ root, git }, ...added];

/** What a worktree or a submodule needs of git's folder beyond its root. The main worktree's own files stay closed. */
export function sharedWithGit({ root, git }: Workspace, withHooks: boolean): { folders: string[]; names: string[] } {
  if (!git || isWithin(git.dir, root)) return { folders: [], names: [] };
  if (git.commonDir === git.dir) return { folders: [git.dir], names: [] };
  const inCommon = (names: string[]) => names.map((name) => join(git.commonDir, name));
  // `git gc` locks the HEAD of every worktree while it trims that one's log.
  const others = entriesIn(join(git.commonDir, "worktrees")).map(({ name }) => `worktrees/${name}`);
  const forGc = ["HEAD.lock", ...others.flatMap((dir) => [`${dir}/HEAD.lock`, `${dir}/logs/HEAD`])];
  return {
    folders: [git.dir, ...inCommon(SHARED_FOLDERS)],
    names: inCommon([...SHARED_FILES, ...forGc, ...(withHooks ? ["hooks"] : [])]),
  };
}

export function entryAt(path: string) {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

export function entriesIn(folder: string): Dirent[] {
  try {
    return entryAt(folder)?.isDirectory() ? readdirSync(folder, { withFileTypes: true }) : [];
  } catch {
    return [];
  }
}

/**
 * `agent` is hooks.json, `hooks` a folder of hooks or one hook, `include` a config outside git's folder, and `git` one
 * of git's own files.
 */
export type GuardedKind = "agent" | "hooks" | "include" | "git";

function personalConfigs(): string[] {
  const { GIT_CONFIG_GLOBAL, XDG_CONFIG_HOME } = process.env;
  const usual = [join(XDG_CONFIG_HOME || join(homedir(), ".config"), "git/config"), join(homedir(), ".gitconfig")];
  return GIT_CONFIG_GLOBAL ? [resolve(GIT_CONFIG_GLOBAL)] : usual;
}

/** The paths, existing or not, that make git or the agent run a program, and may lie where a command writes. */
export function findGuarded(boundary: Boundary): Map<string, GuardedKind> {
  const guarded = new Map<string, GuardedKind>();
  const seen = new Set<string>();
  const isNew = (path: string) => seen.size < MAX_FOLDERS && !seen.has(path) && seen.add(path);
  const guardBothEnds = (path: string, kind: GuardedKind) => guarded.set(path, kind).set(realPath(path), kind);

  /** Every value and every include counts, whatever its condition. */
  function visitConfig(path: string, checkout: string) {
    const bytes =
      isNew(`${path}\0${checkout}`) && existsSync(path) && (readGitFile(path) ?? readGitFile(realPath(path)));
    if (!bytes || !/hookspath|include/i.test(bytes.toString())) return;
    const { parseConfig }: typeof import("./git-config.ts") = require("./git-config.ts");
    for (const { section, key, value } of parseConfig(bytes.toString()) ?? []) {
      if (value && section === "core" && key === "hookspath") {
        const folder = resolve(checkout, expandTilde(value));
        const hooks = isWithin(checkout, realPath(folder)) ? HOOK_NAMES.map((name) => join(folder, name)) : [folder];
        for (const hook of hooks) guardBothEnds(hook, "hooks");
      } else if (value && section.startsWith("include") && key === "path") {
        const included = resolve(dirname(path), expandTilde(value));
        guardBothEnds(included, "include");
        visitConfig(included, checkout);
      }
    }
  }

  function visitWorkspace(workspace: Workspace) {
    const { root } = workspace;
    const hooksJson = join(root, ".xingular/hooks.json");
    const around = entryAt(dirname(hooksJson));
    const isLinked = around && (around.isSymbolicLink() || entryAt(hooksJson)?.isSymbolicLink());
    guarded.set(hooksJson, "agent");
    if (isLinked && !isFolder(hooksJson)) guarded.set(realPath(hooksJson), "agent");

    function visitCheckout(folder: string) {
      const dotGit = join(folder, ".git");
      if (!isWithin(folder, root) || !isNew(`${folder}/`)) return;
      if (entryAt(dotGit)?.isDirectory()) visitGitDir(dotGit);
      else guarded.set(dotGit, "git");
      for (const path of configValues(join(folder, ".gitmodules"), "path")) visitCheckout(resolve(folder, path));
    }

    function visitGitDir(dir: string) {
      if (!isNew(dir)) return;
      for (const name of RUNS_PROGRAMS) guarded.set(join(dir, name), "git");
      if (entryAt(join(dir, "hooks"))?.isSymbolicLink()) guarded.set(realPath(join(dir, "hooks")), "hooks");
      if (entryAt(join(dir, "config"))?.isSymbolicLink()) guarded.set(realPath(join(dir, "config")), "include");
      visitNested(join(dir, "modules"));
      visitNested(join(dir, "worktrees"));
    }

    /** A submodule's name may hold slashes, so its git folder can lie at any depth. */
    function visitNested(folder: string) {
      const stats = entryAt(folder);
      if (stats?.isSymbolicLink()) guarded.set(folder, "git");
      for (const entry of stats ? entriesIn(folder) : []) {
        const path = join(folder, entry.name);
        if (!entry.isDirectory() || !existsSync(join(path, "HEAD"))) {
          if (isNew(`${path}/`)) visitNested(path);
          continue;
        }
        visitGitDir(path);
        // .gitmodules is an ordinary file, which a command could empty. This record of the checkout is guarded.
        for (const checkout of configValues(join(path, "config"), "worktree")) {
          visitCheckout(resolve(path, checkout));
          visitConfig(join(path, "config"), resolve(path, checkout));
        }
      }
    }

    visitCheckout(root);
    // An added folder may be only a part of a checkout, and still hold its hooks.
    const { git, root: checkout } = workspace.git || root === boundary.root ? workspace : findWorkspace(root);
    if (!git) return;
    for (const dir of [git.commonDir, git.dir]) visitGitDir(dir);
    for (const path of [...personalConfigs(), join(git.commonDir, "config"), join(git.dir, "config.worktree")]) {
      visitConfig(path, checkout);
    }
  }

  for (const path of personalConfigs()) if (entryAt(path)?.isSymbolicLink()) guarded.set(realPath(path), "include");
  for (const workspace of workspacesOf(boundary)) visitWorkspace(workspace);
  return guarded;
}
