/** The attempts' worktrees: copies of the workspace as it stood at the start, each with a repository of its own. */

import { mkdirSync } from "node:fs";
import { basename, dirname, join, relative } from "node:path";
import { makePrivateFolder } from "../../lib/home.ts";
import { entriesIn, entryAt, isWithin, realPath } from "../../lib/paths.ts";
import { unlessAborted, withinTime } from "../../lib/wait.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import { settleAbandoned } from "../../runtime/liveness.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { findWorkspace } from "../../sandbox/git/workspace.ts";
import { removedAtEnd, removeFolder } from "../../sandbox/platform/temp-folder.ts";
import { loadChanges } from "../undo/index.ts";
import { loadCopying } from "../worktrees/index.ts";
import { keepNonUtf8, nonUtf8, type RawPath } from "./non-utf8.ts";

/** The person's own rules and instructions for this project are often ignored, and must hold in a copy too. */
const ALWAYS_INCLUDED = ["/.xingular/", "/.claude/*.json", "/.codex/", "/.mcp.json", "/*.local.md", "/*.override.md"];

const MAX_REMOVAL_WAIT_MS = 5_000;

export type Copies = Awaited<ReturnType<typeof prepareCopies>>;
export type Copy = Awaited<ReturnType<Copies["make"]>>;

/** Every copy starts from one first copy, so that the person can go on editing. All go when this is disposed of. */
export async function prepareCopies(run: Run) {
  const { services, signal, config } = run;
  const { sandbox, workspaceRoot: root } = config;
  const { copyFiles, copyIncluded, copyRepository, includePatterns, listFiles, pathsInto } = await loadCopying();
  await using held = new AsyncDisposableStack();
  const folder = held.use(removedAtEnd(await makeFolder(run))).path;

  const patterns = [includePatterns(root), ...ALWAYS_INCLUDED].join("\n");
  const listing = await listFiles(sandbox, patterns, services.env, signal);
  const isShown = (path: string) => !isHidden(sandbox, join(root, path));
  const repositories = listing.repositories.filter(isShown);
  const start = makePrivateFolder(join(folder, "start"));
  const paths = await copyFiles(root, start, listing.work.filter(isShown), signal);
  for (const path of repositories) copyRepository(join(root, path), join(start, path));

  async function make(name: string) {
    const copy = makePrivateFolder(join(folder, name, basename(root)));
    await copyFiles(start, copy, paths, signal);
    for (const path of repositories) copyRepository(join(start, path), join(copy, path));
    const boundary = boundaryOfCopy(sandbox, copy);
    await copyIncluded(sandbox, boundary, listing.included.filter(isShown), signal);
    const workingDirectory = join(copy, relative(root, config.workingDirectory));
    mkdirSync(workingDirectory, { recursive: true });
    const stamps = new Map(paths.map((path) => [path, stampOf(join(copy, path))]));

    /** What git ignores is no part of the change. */
    async function changes() {
      const { work } = await listFiles(boundary, "", services.env, signal);
      const included = new Set(listing.included);
      const all = new Set([...paths, ...work.filter((path) => !included.has(path))]);
      const changed = [...all].filter((path) => stamps.get(path) !== stampOf(join(copy, path)));
      return { ...(await (await loadChanges()).compareFolders(start, copy, changed)), nonUtf8: nonUtf8(copy, work) };
    }
    return { boundary, workingDirectory, until: commandInCopy(config.until ?? "", pathsInto(root), copy), changes };
  }
  const remove = (name: string) => briefly(removeFolder(join(folder, name)));
  // `makeFolder` removes only folders that are named by a run's id alone, so this one stays.
  const keep = (files: RawPath[], copy: string) => keepNonUtf8(files, copy, `${folder}-left-out`);
  const lacking = { leftOut: listing.leftOut, nonUtf8: nonUtf8(root, listing.work.filter(isShown)) };

  const owned = held.move();
  return { make, remove, keep, ...lacking, [Symbol.asyncDispose]: () => briefly(owned.disposeAsync()) };
}

/** Removing copies of node_modules can take a minute. Another process does it, so the result need not wait. */
async function briefly(removal: Promise<unknown>) {
  await withinTime(MAX_REMOVAL_WAIT_MS, new AbortController().signal, (signal) => unlessAborted(removal, signal));
}

/** A folder goes even when its process is killed. One that a power cut left is removed here. */
async function makeFolder({ services, config, runId }: Run): Promise<string> {
  const all = realPath(config.sandbox.enclosure?.own ?? join(services.home.dir, "worktrees"));
  await settleAbandoned(services);
  const left = entriesIn(all).filter(({ name }) => /^run_\w+$/.test(name) && !services.store.runs.isLive(name));
  await briefly(Promise.all(left.map(({ name }) => removeFolder(join(all, name)))));
  return makePrivateFolder(join(all, runId));
}

/**
 * A check such as `$PWD/check.sh` or `cd $PWD && make` must run on the copy. A path that the copy lacks, such as a venv's,
 * stays. So do all if the copy's folder would need quotes, since a path here may or may not be inside quotes.
 */
function commandInCopy(command: string, paths: RegExp, copy: string): string {
  if (/[^\p{L}\p{N}_./+@-]/u.test(dirname(copy))) return command;
  return command.replace(paths, (path, rest: string) => (entryAt(copy + rest) ? copy + rest : path));
}

function stampOf(path: string) {
  const stats = entryAt(path);
  return stats ? `${stats.ino} ${stats.ctimeMs} ${stats.size}` : "";
}

/** Whatever is hidden or protected in the workspace is so in the copy. The workspace itself cannot be written. */
function boundaryOfCopy(boundary: Boundary, copy: string): Boundary {
  const { root, git } = boundary;
  const inCopy = (path: unknown) =>
    typeof path === "string" && isWithin(path, root) ? [copy + path.slice(root.length)] : [];
  const lists = Object.entries(boundary).flatMap(([key, value]) =>
    Array.isArray(value) ? [[key, [...value, ...value.flatMap(inCopy)]]] : [],
  );
  return {
    ...boundary,
    ...Object.fromEntries(lists),
    root: copy,
    git: git && findWorkspace(copy).git,
    copyOf: { root, git },
    added: [],
    writable: boundary.writable.filter((path) => !isWithin(path, root) && !isWithin(root, path)),
  };
}
