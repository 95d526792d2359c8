/** Path completion, for mentions of files. */

import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isFolder, realFolder, realPath } from "../../lib/paths.ts";
import { includesInOrder } from "../../lib/text.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { ripgrep } from "./ripgrep.ts";

const MAX_FILES = 200_000;
const MAX_WALK_MS = 3_000;
/** One listing serves all the keystrokes of a word. */
const CACHE_MS = 3_000;
const NAMES_A_FOLDER = /^(\.{1,2}|~)?\//;

let cached: { folder: string; paths: Promise<string[]> } | undefined;

export const methods = {
  "workspace.files": defineMethod({
    description:
      "Completes a path: the files and folders under `cwd` that best match, leaving out hidden paths and what git ignores.",
    params: z.strictObject({
      cwd: z.string().min(1),
      query: z
        .string()
        .max(1000)
        .describe("Letters of the path, in order. With a leading `/`, `~/`, `./` or `../`, that one folder is listed."),
      limit: z.int().min(1).max(1000).default(50),
    }),
    result: z.object({ paths: z.array(z.string()).describe("The best first. A folder ends in a slash.") }),
    async handle({ cwd, query, limit }, { services, connection }) {
      const folder = realFolder(cwd);
      const boundary = boundaryAt(folder, services);
      const candidates = NAMES_A_FOLDER.test(query)
        ? pathsIn(query.slice(0, query.lastIndexOf("/") + 1), folder)
        : await listFilesCached(folder, services, connection.signal);
      const isShown = (path: string) => !isHidden(boundary, realPath(path, folder));
      return { paths: bestMatches(candidates, query).filter(isShown).take(limit).toArray() };
    },
  }),
};

function pathsIn(typed: string, cwd: string): string[] {
  const folder = realPath(typed, cwd);
  if (!isFolder(folder)) return [];
  return readdirSync(folder).map((name) => typed + name + (isFolder(join(folder, name)) ? "/" : ""));
}

function listFilesCached(folder: string, services: Services, signal: AbortSignal): Promise<string[]> {
  if (cached?.folder === folder) return cached.paths;
  const forget = () => {
    if (cached?.paths === paths) cached = undefined;
  };
  const paths = listFiles(folder, services, signal).finally(() => setTimeout(forget, CACHE_MS).unref());
  cached = { folder, paths };
  return paths;
}

async function listFiles(cwd: string, services: Services, signal: AbortSignal): Promise<string[]> {
  const args = ["--files", "--hidden", "--null", "--glob=!.git", "--no-line-buffered"];
  const call = { args, cwd, separator: "\0", deadline: AbortSignal.timeout(MAX_WALK_MS), onSkipped() {} };
  const files: string[] = [];
  const folders = new Set<string>();
  for await (const file of ripgrep({ services, signal }, call)) {
    if (files.push(file) === MAX_FILES) break;
    for (let end = file.lastIndexOf("/"); end > 0; end = file.lastIndexOf("/", end - 1)) {
      if (folders.has(file.slice(0, end + 1))) break;
      folders.add(file.slice(0, end + 1));
    }
  }
  return [...folders, ...files];
}

/** The paths that hold the query's letters in order, whatever their case. The likeliest come first. */
function* bestMatches(paths: string[], query: string): Generator<string> {
  const wanted = query.toLowerCase();
  const byRank: string[][] = [];
  for (const path of paths) {
    // A folder that has been typed whole is being looked into.
    const rank = path === query && query.endsWith("/") ? undefined : rankOf(path.toLowerCase(), wanted);
    if (rank === undefined) continue;
    const place = rank * MAX_DEPTH + Math.min(depthOf(path), MAX_DEPTH - 1);
    byRank[place] ??= [];
    byRank[place].push(path);
  }
  // Only as many groups are sorted as are read.
  for (const group of byRank) yield* group?.sort((a, b) => dotted(a) - dotted(b) || (a < b ? -1 : 1)) ?? [];
}

const MAX_DEPTH = 16;

const dotted = (path: string) => Number(path.startsWith(".") || path.includes("/."));

function depthOf(path: string): number {
  let depth = 0;
  for (let at = path.indexOf("/"); at >= 0 && at < path.length - 1; at = path.indexOf("/", at + 1)) depth++;
  return depth;
}

function rankOf(path: string, wanted: string): number | undefined {
  if (!includesInOrder(path, wanted)) return undefined;
  const name = path.lastIndexOf("/", path.length - 2) + 1;
  if (path === wanted) return 0;
  if (path.startsWith(wanted, name) || (wanted.includes("/") && path.startsWith(wanted))) return 1;
  if (path.includes(wanted, name)) return 2;
  if (path.includes(wanted)) return 3;
  return includesInOrder(path, wanted, name) ? 4 : 5;
}
