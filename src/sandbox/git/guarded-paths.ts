/** Where git keeps what a command must write, and what it must not: the files that make git run a program. */

import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join, resolve } from "node:path";
import { entriesIn, entryAt, expandTilde, isFolder, isWithin, isWithinAny, realPath } from "../../lib/paths.ts";
import type { Boundary, Workspace } from "../../protocol/run-config.ts";
import { configValues, findWorkspace, isGitDir, readGitFile, workspacesOf } from "./workspace.ts";

const SHARED_FOLDERS = ["objects", "refs", "logs", "reftable", "rr-cache", "lfs"];
/** Git replaces each of these through a lock beside it. */
const SHARED_FILES = ["packed-refs", "packed-refs.new", "config", "shallow", "gc.pid", "gc.log", "info"];
const RUNS_PROGRAMS = ["hooks", "config", "config.worktree", "commondir"];

/** From githooks(5). */
const HOOK_NAMES = `applypatch-msg pre-applypatch post-applypatch pre-commit pre-merge-commit prepare-commit-msg
  commit-msg post-commit pre-rebase post-checkout post-merge pre-push pre-receive update proc-receive post-receive
  post-update reference-transaction push-to-checkout pre-auto-gc post-rewrite sendemail-validate fsmonitor-watchman
  p4-changelist p4-prepare-changelist p4-post-changelist p4-pre-submit post-index-change`.split(/\s+/);

/** Far above any real nesting of submodules, and a bound on what a command can make the agent walk. */
const MAX_FOLDERS = 4_000;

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
    // Few configs get this far, so the parser is kept out of every launch.
    const { parseGitConfig }: typeof import("./config.ts") = require("./config.ts");
    for (const { section, key, value } of parseGitConfig(bytes.toString()) ?? []) {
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

interface GitPathRole {
  /**
   * A `pointer` says where a git folder is: `.git` or `commondir`. `fixed` is hooks.json or an included config.
   * `above` is a folder on the way to a guarded path.
   */
  role: "config" | "pointer" | "hook" | "fixed" | "above" | undefined;
  /** It serves the repository of a workspace, and not a submodule, another worktree or a nested one. */
  isOwn: boolean;
}

const NESTED = /^(modules|worktrees)(\/|$)/;
/** A submodule's name may hold slashes, and may itself be "hooks". */
const NESTED_HOOK = new RegExp(`/hooks/(${HOOK_NAMES.join("|")})$`);

const lower = (path: string) => path.toLowerCase();

/** Says what role a path has for git. Case is ignored, as some file systems ignore it. */
export class GitLayout {
  readonly guarded: Map<string, GuardedKind>;
  /** The git folders of the workspaces, and those that are writable by themselves. They need not be called .git. */
  readonly gitDirs: string[];
  /** Where every `.git` is guarded. */
  readonly roots: string[];
  readonly #ownPointers: string[];

  /** With the grant `git-config`, only the agent's own hooks stay guarded. */
  constructor(boundary: Boundary, writable: string[], hasGrant: boolean) {
    const workspaces = hasGrant ? [] : workspacesOf(boundary);
    this.guarded = new Map([...findGuarded(boundary)].filter(([, kind]) => !hasGrant || kind === "agent"));
    this.roots = hasGrant ? [] : writable;
    // One that is opened to be pushed to runs its hooks at the person's next push.
    const opened = this.roots.filter((folder) => !workspaces.some(({ root }) => root === folder) && isGitDir(folder));
    this.gitDirs = [...new Set([...workspaces.flatMap(({ git }) => (git ? [git.commonDir, git.dir] : [])), ...opened])];
    this.#ownPointers = workspaces.flatMap(({ root, git }) => (git ? lower(join(root, ".git")) : []));
  }

  /** Holds nothing that git runs, and is written too often to ask about. */
  get objectFolders(): string[] {
    return this.gitDirs.map((dir) => join(dir, "objects"));
  }

  #kindsAround(path: string) {
    return [...this.guarded].flatMap(([at, kind]) => (isWithin(lower(path), lower(at)) ? kind : []));
  }

  #kindsBelow(path: string) {
    return [...this.guarded].flatMap(([at, kind]) => (isWithin(lower(at), lower(path)) ? kind : []));
  }

  /** The rest of a path that lies in a git folder, in lower case. */
  #inGitDir(path: string): string | undefined {
    if (isWithinAny(dirname(path), this.objectFolders)) return undefined;
    const around = (folders: string[]) => folders.filter((folder) => isWithin(lower(dirname(path)), lower(folder)));
    // The outermost git folder counts, since a submodule's or a worktree's lies inside it.
    const own = around(this.gitDirs).sort((a, b) => a.length - b.length)[0];
    const root = around(this.roots).sort((a, b) => b.length - a.length)[0];
    if (own && own.length >= (root?.length ?? 0)) return lower(path.slice(own.length + 1));
    return root && /\/\.git\/(.*)$/s.exec(lower(path.slice(root.length)))?.[1];
  }

  roleOf(path: string): GitPathRole {
    const around = this.#kindsAround(path);
    if (around.includes("agent") || around.includes("include")) return { role: "fixed", isOwn: true };
    if (around.includes("hooks")) return { role: "hook", isOwn: true };

    const rest = this.#inGitDir(path);
    const isOwnAt = (folder: string) => this.gitDirs.some((dir) => lower(dir) === lower(folder));
    if (rest !== undefined) {
      const name = NESTED.test(rest) ? rest.slice(rest.lastIndexOf("/") + 1) : rest;
      const isOwn = isOwnAt(dirname(path));
      if (name === "config" || name === "config.worktree") return { role: "config", isOwn };
      if (name === "commondir") return { role: "pointer", isOwn };
      if (name === "hooks") return { role: "hook", isOwn };
      if (NESTED.test(rest) ? NESTED_HOOK.test(rest) : /^hooks\/.*(?<!\.sample)$/s.test(rest))
        return { role: "hook", isOwn: isOwnAt(path.slice(0, -rest.length - 1)) && !NESTED.test(rest) };
    }
    if (this.roots.length > 0 && lower(path).endsWith("/.git"))
      return { role: "pointer", isOwn: this.#ownPointers.includes(lower(path)) };
    const below = this.#kindsBelow(path);
    const isOwn = below.some((kind) => kind !== "git") || this.gitDirs.some((dir) => isWithin(lower(dir), lower(path)));
    return { role: isOwn || (below.length > 0 && rest === undefined) ? "above" : undefined, isOwn };
  }

  holdsNestedFolders = (path: string) => NESTED.test(this.#inGitDir(path) ?? "");

  isInHooksPath = (path: string) => this.#kindsAround(path).includes("hooks");

  leadsToAgentHooks = (path: string) => [...this.#kindsAround(path), ...this.#kindsBelow(path)].includes("agent");

  /** A submodule's git folder names its checkout. No other may send git to work elsewhere. */
  isCheckoutOf = (gitDir: string, checkout: string) =>
    this.holdsNestedFolders(gitDir) && !this.gitDirs.includes(gitDir) && isWithinAny(checkout, this.roots);
}
