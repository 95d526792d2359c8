/** The state of a workspace's files at one moment, to tell what changed between two. It works without git or undo. */

import { readlinkSync, type Stats } from "node:fs";
import { join, relative } from "node:path";
import { tryOr } from "../../lib/errors.ts";
import { openReal } from "../../lib/files/read.ts";
import { hasWildcard } from "../../lib/globs.ts";
import { entriesIn, entryAt, isWithin } from "../../lib/paths.ts";
import { ALWAYS_REBUILT, rebuiltPart } from "../../lib/rebuilt.ts";
import { pacer } from "../../lib/wait.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { isReadOnly, readOnlyGlobs } from "../../sandbox/boundary/read-only.ts";
import { workspacesOf } from "../../sandbox/git/workspace.ts";

/** A digest for each file, by its path from the root. */
export type FileStates = Map<string, string>;

const MAX_HASHED_BYTES = 4_000_000;

const TEST_FOLDER = /(^|\/)(tests?|specs?|e2e|testing|testdata|fixtures|__(tests|mocks|snapshots)__)\//i;
const TEST_NAME = /(^|[/._-])(tests?|specs?)([._-][^/]*)?$|[a-z\d](Tests?|Spec|IT)\.\w+$|\.(snap|golden|bats|feature)$/;
const TEST_CONFIG =
  /(^|\/)((conftest|pytest|unittest)\.py|(pytest|unittest)\/__main__\.py|(pytest|tox|mypy)\.ini|setup\.cfg|(pyproject|Cargo|bunfig|ruff|nextest)\.toml|noxfile\.py|sitecustomize\.py|\.coveragerc|package\.json|(deno|biome|tsconfig[\w.-]*)\.jsonc?|(jest|vitest|vite|playwright|cypress|karma|ava|babel|eslint)\.(config|conf|setup|workspace)\.\w+|\.(mocha|nyc|c8|eslint)rc(\.\w+)?|\.rspec|phpunit\.xml(\.dist)?|pom\.xml|build\.gradle(\.kts)?|CMakeLists\.txt|(GNUm|M|m)akefile|[Jj]ustfile|Rakefile|(check|verify)[\w-]*\.(sh|py|[cm]?[jt]s)|[^/]+\.mk)$/;

/** A test, its data or its configuration, by the names that projects usually give them. */
export const isTestFile = (path: string) => TEST_FOLDER.test(path) || TEST_NAME.test(path) || TEST_CONFIG.test(path);

/** A file is read only if its content matters, or if it was written after `since`. For the others the time is enough. */
export async function readStates(boundary: Boundary, since: number, signal: AbortSignal): Promise<FileStates> {
  const { root, home } = boundary;
  const states: FileStates = new Map();
  const pace = pacer(signal);
  // A protected path may lie in a folder that is not entered, such as node_modules.
  const named = readOnlyGlobs(boundary).filter((path) => !hasWildcard(path) && isWithin(path, root) && path !== root);
  const paths = new Set([...workspacesOf(boundary).map((workspace) => workspace.root), ...named]);
  for (const path of paths) {
    await pace();
    const stats = entryAt(path);
    if (!stats || path === home || isHidden(boundary, path)) continue;
    if (stats.isDirectory()) {
      for (const { name } of entriesIn(path))
        if (name !== ".git" && !ALWAYS_REBUILT.includes(name)) paths.add(join(path, name));
      continue;
    }
    const name = relative(root, path);
    const isNew = stats.ctimeMs >= since && !isBuilt(name);
    const matters = isNew || isReadOnly(boundary, path) || isTracedTest(name);
    states.set(name, (matters && digestOf(path, stats)) || `${stats.size} ${stats.mtimeMs}`);
  }
  return states;
}

/** A build's folder has copies of tests, and programs that are named after them. */
export const isTracedTest = (path: string) => isTestFile(path) && !isBuilt(path);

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
