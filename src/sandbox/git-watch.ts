/**
 * Without a supervisor, Linux cannot protect a file that does not exist yet, and without namespaces none inside a
 * writable folder. Nor can anybody say who changed one. So a change is left as it is, and told at once.
 */
import { readlinkSync } from "node:fs";
import { basename, join } from "node:path";
import type { Boundary } from "../protocol/run-config.ts";
import { guardedChanges, parseConfig } from "./git-config.ts";
import { entriesIn, entryAt, findGuarded } from "./git-files.ts";
import { readGitFile } from "./workspace/root.ts";

/** A job may run for hours, and the person may use git meanwhile. */
const EVERY_MS = 1_000;

function look(paths: Iterable<string>, into = new Map<string, string>()) {
  for (const path of paths) {
    const stats = entryAt(path);
    if (stats?.isSymbolicLink()) into.set(path, readlinkSync(path));
    else if (stats && !stats.isDirectory()) into.set(path, `${readGitFile(path) ?? stats.ctimeMs}`);
    if (stats && basename(path) !== "config") into.set(`${path}/`, `${stats.mode & 0o500}`);
    const names = basename(path) === ".git" ? [] : entriesIn(path).filter(({ name }) => !name.endsWith(".sample"));
    look(
      names.map(({ name }) => join(path, name)),
      into,
    );
  }
  return into;
}

/** What `git init`, `submodule update` and `worktree add` make, and what any command may change in a config. */
function isEveryday(path: string, before: string | undefined, after: string): boolean {
  if (path.endsWith("/")) return before === undefined;
  if (!/^config(\.worktree)?$/.test(basename(path)))
    return before === undefined && /^(\.\.\/\.\.|gitdir: (\.\.\/)*\.git\/modules\/((?!\.\.).)+)\n$/.test(after);
  const [old, now] = [parseConfig(before ?? ""), parseConfig(after)];
  const allowances = { isCommands: () => false, isCheckout: () => before === undefined };
  return !!old && !!now && guardedChanges(old, now, allowances).length === 0;
}

/** Call before a command starts. Gives what to call once it has ended. */
export function watchGitFiles(boundary: Boundary, onlyAgents: boolean, onDoubt: (note: string) => void) {
  const paths = new Set<string>();
  function lookAgain() {
    for (const [path, kind] of findGuarded(boundary)) if (!onlyAgents || kind === "agent") paths.add(path);
    return look(paths);
  }
  let before = lookAgain();
  function check() {
    const now = lookAgain();
    for (const [path, content] of now) {
      if (content === before.get(path) || isEveryday(path, before.get(path), content)) continue;
      onDoubt(
        `${path.replace(/\/$/, "")} changed while a command ran, and can make git or xagent run a program. If that was not you, look at it before you use either.`,
      );
    }
    before = now;
  }
  const timer = setInterval(check, EVERY_MS).unref();
  return () => {
    clearInterval(timer);
    check();
  };
}
