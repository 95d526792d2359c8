/** The state of a workspace's files at one moment, to tell what changed between two. It works without git or undo. */

import { readlinkSync, type Stats } from "node:fs";
import { basename, isAbsolute, join, relative, resolve } from "node:path";
import { tryOr } from "../../lib/errors.ts";
import { openReal, textOrEmpty } from "../../lib/files/read.ts";
import { hasWildcard } from "../../lib/globs.ts";
import { entriesIn, entryAt, isWithin } from "../../lib/paths.ts";
import { ALWAYS_REBUILT, rebuiltPart } from "../../lib/rebuilt.ts";
import { pacer } from "../../lib/wait.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { cacheFolder } from "../../sandbox/boundary/policy.ts";
import { readOnlyGlobs } from "../../sandbox/boundary/read-only.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";
import { LOADED_PATHS } from "../../sandbox/toolchains/table.ts";

/** A digest for each file, by its path from the root. */
export type FileStates = Map<string, string>;

const MAX_HASHED_BYTES = 4_000_000;

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testing|testdata|fixtures|__(tests|mocks|snapshots)__)\//i;
const TEST_NAME =
  /(^|[/._-])(tests?|specs?|expected)([._-][^/]*)?$|[a-z\d](Tests?|Spec|IT)\.\w+$|\.(snap|golden|bats|feature)$/;
const TEST_CONFIG = new RegExp(
  `(^|/)(${[
    /(conftest|pytest|unittest|noxfile|(site|user)customize)\.py|(pytest|unittest)\/__(main|init)__\.py/,
    /\.?(pytest|tox|mypy|ruff|pyproject)\.(ini|toml)|setup\.cfg|pyrightconfig\.json|\.(coveragerc|flake8|pylintrc)/,
    /(package|deno|biome|turbo|nx|lerna|jasmine|tsconfig[\w.-]*)\.jsonc?|bunfig\.toml|pnpm-workspace\.yaml/,
    /(jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint|xo|wdio)[.-](config|conf|setup|workspace)\.[\w.]+/,
    /\.(mocha|nyc|c8|tap|babel|swc|eslint|prettier|npm|yarn)(rc|ignore)(\.\w+)?/,
    /(Cargo|nextest|\.?clippy)\.toml|go\.(mod|work)|\.golangci\.\w+|\.rspec|\.rubocop\.yml|Rakefile/,
    /phpunit\.xml(\.dist)?|composer\.json|pom\.xml|(build|settings)\.gradle(\.kts)?|CMakeLists\.txt/,
    /(GNUm|M|m)akefile|[^/]+\.mk|[Jj]ustfile|(check|verify)[\w-]*\.(sh|py|[cm]?[jt]s)/,
  ]
    .map(({ source }) => source)
    .join("|")})$`,
);

const INSTALL_FOLDER = /^(.*?\/)??(node_modules|\.?venv|\.tox|\.nox|vendor)(?=\/)/;
/** Tools keep their caches in node_modules, under names with a dot. */
const CACHE = /\/(__pycache__|node_modules\/\.(?!(bin|pnpm|bun|store)$)[^/]+)$/;
const MAX_NAMED_FILES = 5;

/** A test, its data or its configuration, by the names that projects usually give them. */
export const isTestFile = (path: string) => TEST_FOLDER.test(path) || TEST_NAME.test(path) || TEST_CONFIG.test(path);

/** A file is read only if it is traced, or if it was written after `since`. For the others the time is enough. */
export async function readStates(
  boundary: Boundary,
  since: number,
  isTraced: (path: string) => boolean,
  signal: AbortSignal,
): Promise<FileStates> {
  const { root } = boundary;
  const states: FileStates = new Map();
  // A protected path may lie in a folder that is not entered, such as node_modules.
  const named = readOnlyGlobs(boundary).filter((path) => !hasWildcard(path) && isWithin(path, root) && path !== root);
  const isEntered = (path: string) => !ALWAYS_REBUILT.includes(basename(path));
  for await (const [path, stats] of filesIn(boundary, named, isEntered, signal)) {
    const name = relative(root, path);
    const matters = (stats.ctimeMs >= since && !isBuilt(name)) || isTraced(name);
    states.set(name, (matters && digestOf(path, stats)) || `${stats.size} ${stats.mtimeMs}`);
  }
  return states;
}

/**
 * The installed files that were written in a span of time: in the workspace, and in its cache, where `pip install --user`
 * puts them. If they are many, their folder stands for them.
 */
export async function installedBetween(boundary: Boundary, from: number, to: number, signal: AbortSignal) {
  const inCache = LOADED_PATHS.map((path) => join(cacheFolder(boundary), path));
  const written = new Map<string, string[]>();
  for await (const [path, { ctimeMs }] of filesIn(boundary, inCache, (path) => !CACHE.test(path), signal)) {
    if (ctimeMs <= from || ctimeMs >= to || holdsNoCode(path, boundary.root)) continue;
    const cached = inCache.find((folder) => isWithin(path, folder));
    const name = cached ? path : relative(boundary.root, path);
    const folder = cached ?? installFolderOf(name);
    if (folder) written.getOrInsert(folder, []).push(name);
  }
  return [...written].flatMap(([folder, names]) => (names.length > MAX_NAMED_FILES ? folder : names)).sort();
}

/**
 * A Python package's metadata, or the file that points Python at the workspace. `uv run` writes both again in each copy
 * of a project, so an attempt that ran its tests would rank below one that did not.
 */
function holdsNoCode(path: string, root: string): boolean {
  if (/\/site-packages\/[^/]+\.dist-info\//.test(path)) return basename(path) !== "entry_points.txt";
  if (!path.endsWith(".pth")) return false;
  const lines = textOrEmpty(path).trim().split("\n");
  return lines.every((line) => isAbsolute(line) && isWithin(resolve(line), root));
}

export const installFolderOf = (path: string) => INSTALL_FOLDER.exec(path)?.[0];

/** The files in the workspaces and in `more`, but not hidden ones. */
async function* filesIn(boundary: Boundary, more: string[], isEntered: (path: string) => boolean, signal: AbortSignal) {
  const pace = pacer(signal);
  const paths = new Set([...workspacesOf(boundary).map(({ root }) => root), ...more]);
  for (const path of paths) {
    await pace();
    const stats = entryAt(path);
    if (!stats || path === boundary.home || isHidden(boundary, path)) continue;
    if (!stats.isDirectory()) yield [path, stats] as const;
    else
      for (const { name } of entriesIn(path))
        if (name !== ".git" && isEntered(join(path, name))) paths.add(join(path, name));
  }
}

/** A build's folder has copies of tests, and programs that are named after them. */
export const isTracedTest = (path: string) => isTestFile(path) && !isBuilt(path) && !installFolderOf(path);

export const isBuilt = (path: string) => rebuiltPart(path, (part) => !isTestFile(`${part}/`)) !== undefined;

function digestOf(path: string, stats: Stats): string | undefined {
  if (stats.isSymbolicLink()) return tryOr(() => readlinkSync(path), undefined);
  if (!stats.isFile() || stats.size > MAX_HASHED_BYTES) return undefined;
  return tryOr(() => {
    using file = openReal(path);
    return `${Bun.SHA256.hash(file.readAt(0, stats.size), "base64url")} ${stats.mode & 0o100}`;
  }, undefined);
}

/** The files that were made, changed or removed, in order. */
export const changedBetween = (before: FileStates, after: FileStates) =>
  [...new Set([...before.keys(), ...after.keys()])].filter((path) => before.get(path) !== after.get(path)).sort();
