/** What a path is to git. Case is ignored, as some file systems ignore it. */
import { dirname, join } from "node:path";
import { isWithin } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { findGuarded, type GuardedKind, HOOK_NAMES, isGitDir, workspacesOf } from "./git-files.ts";

export interface Place {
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
    if (this.objectFolders.some((folder) => isWithin(dirname(path), folder))) return undefined;
    const around = (folders: string[]) => folders.filter((folder) => isWithin(lower(dirname(path)), lower(folder)));
    // The outermost git folder counts, since a submodule's or a worktree's lies inside it.
    const own = around(this.gitDirs).sort((a, b) => a.length - b.length)[0];
    const root = around(this.roots).sort((a, b) => b.length - a.length)[0];
    if (own && own.length >= (root?.length ?? 0)) return lower(path.slice(own.length + 1));
    return root && /\/\.git\/(.*)$/s.exec(lower(path.slice(root.length)))?.[1];
  }

  placeOf(path: string): Place {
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

  leadsToAgents = (path: string) => [...this.#kindsAround(path), ...this.#kindsBelow(path)].includes("agent");

  /** A submodule's git folder names its checkout. No other may send git to work elsewhere. */
  isCheckoutOf = (gitDir: string, checkout: string) =>
    this.holdsNestedFolders(gitDir) &&
    !this.gitDirs.includes(gitDir) &&
    this.roots.some((root) => isWithin(checkout, root));
}
