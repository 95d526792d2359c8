/**
 * Keeps a command from changing git's hooks and config. The supervisor asks `GitGuard` before each change to a guarded
 * path. It is never asked about other processes' changes, and so never touches one.
 */

import { readlinkSync } from "node:fs";
import { basename, dirname, join, resolve } from "node:path";
import { Folders } from "../../lib/files/folder.ts";
import { type Snapshot, takeSnapshot } from "../../lib/files/read.ts";
import { temporaryName, writeFiles } from "../../lib/files/write.ts";
import { entriesIn, entryAt, isWithinAny, realPath } from "../../lib/paths.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { type Attempt, PROCEED, type SupervisorAnswer } from "../platform/process.ts";
import { type GitSetting, guardedChanges, parseGitConfig, settingName } from "./config.ts";
import { findGuarded, type GitLayout } from "./guarded-paths.ts";
import { readGitFile } from "./workspace.ts";

export interface GuardRefusal {
  path: string;
  /** For a config, the settings that could not change. */
  settings?: string[];
  /** Set when the command was let think that the change was made. */
  wasDropped?: true;
  /** No grant opens the agent's own hooks. */
  isAgentHooks?: true;
}

/** Git has long finished with such a file by then, and a job may go on for hours. */
const SETTLE_MS = 1_000;
/** A job may run for hours, and the person may use git meanwhile. */
const POLL_MS = 1_000;
/** A submodule's branch, or its log, may be called config. */
const ONLY_REFS = /^(([\da-f]{40}|ref: refs\/).*\n)+$/;

/** The remotes that commands added while this process has run. */
const addedRemotes = new Set<string>();
const remoteKey = (config: string, url: GitSetting) => [config, settingName(url), url.value].join("\0");

/** A hook as the command believes that it has left it. */
interface Draft {
  /** Null once it is removed. */
  content?: string | null;
  mode?: number;
}

export class GitGuard {
  readonly #drafts = new Map<string, Draft>();
  /** Files that the command writes in place, so that what it puts there is known only afterwards. */
  readonly #unchecked = new Map<string, { before: Buffer | undefined; timer: Timer }>();

  constructor(
    private readonly layout: GitLayout,
    private readonly temp: string,
    private readonly onRefusal: (refusal: GuardRefusal) => void,
    private readonly onRepair: (note: string) => void,
  ) {}

  decide(attempt: Attempt): SupervisorAnswer {
    const { what, path, other } = attempt;
    // A name that is not UTF-8 arrives changed, and could not be found again to be checked.
    if (path.includes("\uFFFD") && this.layout.roleOf(path).role) return this.#refuse(path);
    if ((what === "rename" || what === "link") && !this.#mayTake(other, what)) return this.#refuse(other);
    return this.#decideByRole(attempt) ?? this.#refuse(path);
  }

  #refuse(path: string, settings?: string[]): SupervisorAnswer {
    const isAgentHooks = this.layout.leadsToAgentHooks(path) || undefined;
    this.onRefusal({ path, ...(settings && { settings }), ...(isAgentHooks && { isAgentHooks }) });
    return "refuse";
  }

  /** A second name for a guarded file would be an unguarded way to write it. */
  #mayTake(source: string, what: "rename" | "link"): boolean {
    const { role, isOwn } = this.layout.roleOf(source);
    return role === undefined || (what === "rename" && !isOwn);
  }

  /** Undefined refuses. */
  #decideByRole(attempt: Attempt): SupervisorAnswer | undefined {
    const { what, path, other } = attempt;
    const { role, isOwn } = this.layout.roleOf(path);
    const proceedIf = (holds: boolean) => (holds ? PROCEED : undefined);
    switch (role) {
      case undefined:
        return proceedIf(this.#keepsNestedFoldersGuarded(attempt));
      case "fixed":
        return proceedIf(what === "mode");
      case "above":
        if (what === "remove") return proceedIf(!entryAt(path)?.isSymbolicLink());
        return proceedIf(!["symlink", "link", "rename"].includes(what));
      case "hook":
        if (what === "mkdir" || (what === "remove" && !isOwn)) return PROCEED;
        if (what === "mode" && entryAt(path)?.isDirectory()) return PROCEED;
        return isOwn ? this.#draft(attempt) : undefined;
      case "config":
      case "pointer":
        if (what === "rename") return role === "config" ? this.#replaceConfig(path, other) : undefined;
        if (what === "mode" || (what === "mkdir" && (!isOwn || basename(path) === ".git"))) return PROCEED;
        if (isOwn || what === "symlink" || what === "link") return undefined;
        return what === "remove" ? PROCEED : this.#checkLater(path);
    }
  }

  /** The git folders of submodules and worktrees hold only what was checked as it came in, and lead nowhere else. */
  #keepsNestedFoldersGuarded({ what, path, other }: Attempt): boolean {
    if (!this.layout.holdsNestedFolders(path)) return true;
    // Git tries a link to "testing" in each new repository.
    if (what === "symlink") return /^\w+$/.test(other) && this.layout.holdsNestedFolders(dirname(path));
    // A folder could carry off a file that is yet to be checked.
    return what !== "rename" || (this.layout.holdsNestedFolders(dirname(other)) && !!entryAt(other)?.isFile());
  }

  /** The settings that may not change so, or undefined if the change is harmless. */
  #forbiddenSettings(path: string, before: Buffer | undefined, after: Buffer | undefined): string[] | undefined {
    if (after && (before?.equals(after) || (!this.layout.roleOf(path).isOwn && ONLY_REFS.test(`${after}`))))
      return undefined;
    const [old, now] = [parseGitConfig(`${before ?? ""}`), after && parseGitConfig(`${after}`)];
    if (!old || !now) return [];
    const changed = guardedChanges(old, now, {
      isAddedByCommand: (url) => addedRemotes.has(remoteKey(path, url)),
      isCheckout: (value) => this.layout.isCheckoutOf(dirname(path), realPath(value, dirname(path))),
    });
    if (changed.length > 0) return changed;
    const known = new Set(old.map((setting) => remoteKey(path, setting)));
    const urls = now.filter(({ section, key }) => section === "remote" && key === "url");
    for (const url of urls) if (!known.has(remoteKey(path, url))) addedRemotes.add(remoteKey(path, url));
    return undefined;
  }

  /**
   * Git renames its lock onto the config. The command may still have that open, so the copy that was checked is put
   * there.
   */
  #replaceConfig(path: string, lock: string): SupervisorAnswer {
    const [target, staged] = [takeSnapshot(path), takeSnapshot(lock)];
    const isUnreadable = target.stats && !target.bytes;
    const forbiddenSettings = isUnreadable ? [] : this.#forbiddenSettings(path, target.bytes, staged.bytes);
    if (forbiddenSettings || !staged.bytes) return this.#refuse(path, forbiddenSettings);
    writeFiles([
      { target: staged, bytes: null },
      { target, bytes: staged.bytes, like: staged.stats },
    ]);
    return "done";
  }

  /**
   * Installers such as husky write their hooks anew at every install, and fail if they cannot. So they write a draft,
   * and only a draft that differs from the hook counts as refused.
   */
  #draft({ what, path, other }: Attempt): SupervisorAnswer | undefined {
    const isFile = entryAt(path)?.isFile();
    const draft = () => this.#drafts.getOrInsert(path, {});
    if (what === "mode" && isFile && other) draft().mode = Number.parseInt(other, 8);
    else if (what === "remove" && isFile) draft().content = null;
    else if (what === "write" || (what === "create" && this.layout.isInHooksPath(path))) {
      const content = join(this.temp, temporaryName());
      writeFiles([{ target: { path: content }, bytes: readGitFile(path) ?? Buffer.alloc(0) }]);
      this.#discard(draft());
      draft().content = content;
      return content as SupervisorAnswer;
    } else return undefined;
    return "done";
  }

  #discard({ content }: Draft) {
    using folders = new Folders();
    if (content && entryAt(content)) folders.reach(this.temp).removeFile(basename(content));
  }

  #checkLater(path: string): SupervisorAnswer {
    const { before, timer } = this.#unchecked.get(path) ?? { before: readGitFile(path) };
    clearTimeout(timer);
    const check = () => (entryAt(path) ? this.#check(path) : this.#checkLater(path));
    this.#unchecked.set(path, { before, timer: setTimeout(check, SETTLE_MS) });
    return PROCEED;
  }

  #isHarmless(path: string, before: Buffer | undefined, { bytes }: Snapshot): boolean {
    if (!bytes) return false;
    if (this.layout.roleOf(path).role === "config") return !this.#forbiddenSettings(path, before, bytes);
    const text = bytes.toString();
    if (basename(path) === "commondir") return text === "../..\n" && basename(dirname(dirname(path))) === "worktrees";
    // A pointer may lead only to a git folder whose config is guarded too.
    const target = /^gitdir: ((?:\.\.\/)*(?:(?!\.\.)[^\r\n])+)\n?$/.exec(text)?.[1];
    if (!target) return !text.startsWith("gitdir");
    const dir = resolve(dirname(path), target);
    if (this.layout.guarded.has(path) && !isWithinAny(dir, this.layout.gitDirs)) return false;
    return (
      !dir.includes("\uFFFD") && realPath(dir) === dir && this.layout.roleOf(join(dir, "config")).role === "config"
    );
  }

  /** What stays is put there as a copy, so that a descriptor which the command still has leads nowhere. */
  #check(path: string) {
    const { before, timer } = this.#unchecked.get(path) ?? {};
    clearTimeout(timer);
    this.#unchecked.delete(path);
    try {
      if (entryAt(path)?.isDirectory() !== false) return;
      const target = entryAt(path)?.isFile() ? takeSnapshot(path) : { path };
      if (target.bytes && this.#isHarmless(path, before, target))
        return void writeFiles([{ target, bytes: target.bytes }]);
      const aside = `${basename(path)}.set-aside-${crypto.randomUUID().slice(0, 8)}`;
      using folders = new Folders();
      folders.reach(dirname(path)).rename(basename(path), aside);
      if (before) writeFiles([{ target: { path }, bytes: before }]);
      this.#refuse(path);
      this.onRepair(`What a command wrote to ${path} could make git run a program. It is set aside as ${aside}.`);
    } catch {
      this.onRepair(`A command wrote ${path}, which could not be checked. Look at it before running git there.`);
    }
  }

  /** Call once the command is gone. */
  end() {
    for (const path of [...this.#unchecked.keys()]) this.#check(path);
    for (const [path, draft] of this.#drafts) {
      const { content, mode } = draft;
      const [hook, drafted] = [readGitFile(path), content && readGitFile(content)];
      const hasSameContent = content === undefined || (!!drafted && !!hook?.equals(drafted));
      const hasSameMode = mode === undefined || !((mode ^ (entryAt(path)?.mode ?? 0)) & 0o100);
      if (!hasSameContent || !hasSameMode) this.onRefusal({ path, wasDropped: true });
      this.#discard(draft);
    }
  }
}

/**
 * The fallback without a supervisor. Linux then cannot protect a file that does not exist yet, and without namespaces
 * none inside a writable folder. Nor is it known who changed one. So a change is left as it is, and reported at once.
 * Call it before a command starts. It returns the function to call once the command has ended.
 */
export function pollGuardedFiles(boundary: Boundary, onlyAgentHooks: boolean, onChange: (note: string) => void) {
  const paths = new Set<string>();
  function readGuarded() {
    for (const [path, kind] of findGuarded(boundary)) if (!onlyAgentHooks || kind === "agent") paths.add(path);
    return readAll(paths);
  }
  let before = readGuarded();
  function check() {
    const now = readGuarded();
    for (const [path, content] of now) {
      if (content === before.get(path) || isRoutineChange(path, before.get(path), content)) continue;
      onChange(
        `${path.replace(/\/$/, "")} changed while a command ran, and can make git or xagent run a program. If that was not you, look at it before you use either.`,
      );
    }
    before = now;
  }
  const timer = setInterval(check, POLL_MS).unref();
  return () => {
    clearInterval(timer);
    check();
  };
}

function readAll(paths: Iterable<string>, into = new Map<string, string>()) {
  for (const path of paths) {
    const stats = entryAt(path);
    if (stats?.isSymbolicLink()) into.set(path, readlinkSync(path));
    else if (stats && !stats.isDirectory()) into.set(path, `${readGitFile(path) ?? stats.ctimeMs}`);
    if (stats && basename(path) !== "config") into.set(`${path}/`, `${stats.mode & 0o500}`);
    const names = basename(path) === ".git" ? [] : entriesIn(path).filter(({ name }) => !name.endsWith(".sample"));
    for (const { name } of names) readAll([join(path, name)], into);
  }
  return into;
}

/** What `git init`, `submodule update` and `worktree add` make, and what any command may change in a config. */
function isRoutineChange(path: string, before: string | undefined, after: string): boolean {
  if (path.endsWith("/")) return before === undefined;
  if (!/^config(\.worktree)?$/.test(basename(path)))
    return before === undefined && /^(\.\.\/\.\.|gitdir: (\.\.\/)*\.git\/modules\/((?!\.\.).)+)\n$/.test(after);
  const [old, now] = [parseGitConfig(before ?? ""), parseGitConfig(after)];
  const allowances = { isAddedByCommand: () => false, isCheckout: () => before === undefined };
  return !!old && !!now && guardedChanges(old, now, allowances).length === 0;
}
