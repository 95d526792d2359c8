import { readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { isFolder, realFolder, realPath } from "../../lib/paths.ts";
import { defineMethod } from "../../runtime/method.ts";
import { boundaryAt } from "../../runtime/project.ts";
import type { Services } from "../../runtime/services.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { bestMatches } from "./match-paths.ts";
import { ripgrep } from "./ripgrep-process.ts";

const MAX_FILES = 200_000;
const MAX_WALK_MS = 3_000;
/** One walk serves all the keys of a word. */
const KEEP_MS = 3_000;
const NAMES_A_FOLDER = /^(\.{1,2}|~)?\//;

let kept: { folder: string; paths: Promise<string[]> } | undefined;

function listFolder(typed: string, cwd: string): string[] {
  const folder = realPath(typed, cwd);
  if (!isFolder(folder)) return [];
  return readdirSync(folder).map((name) => typed + name + (isFolder(join(folder, name)) ? "/" : ""));
}

function walkOnce(folder: string, services: Services, signal: AbortSignal): Promise<string[]> {
  if (kept?.folder === folder) return kept.paths;
  const forget = () => {
    if (kept?.paths === paths) kept = undefined;
  };
  const paths = walk(folder, services, signal).finally(() => setTimeout(forget, KEEP_MS).unref());
  kept = { folder, paths };
  return paths;
}

async function walk(cwd: string, services: Services, signal: AbortSignal): Promise<string[]> {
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
        ? listFolder(query.slice(0, query.lastIndexOf("/") + 1), folder)
        : await walkOnce(folder, services, connection.signal);
      const isShown = (path: string) => !isHidden(boundary, realPath(path, folder));
      return { paths: bestMatches(candidates, query).filter(isShown).take(limit).toArray() };
    },
  }),
};
