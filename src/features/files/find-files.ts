import type { ToolOutput } from "../../agent/tool.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { allowedPath, splitGlob } from "./paths.ts";
import { isFolderToSearch, listPaths, nothingFound, searchDeadline, walk } from "./walk.ts";

interface FindInput {
  pattern: string;
  path?: string | undefined;
  include_ignored?: boolean | undefined;
}

export async function findFiles(input: FindInput, context: ToolContext): Promise<ToolOutput> {
  const root = allowedPath(context);
  if (!isFolderToSearch(root)) throw new Error(`${root} is not a folder. Give the folder to search in as path.`);
  const glob = splitGlob(input, context.run).pattern;
  const search = { root, glob, includeIgnored: input.include_ignored, deadline: searchDeadline() };
  const found = await walk(context.run, search, ["--files"]);
  return { text: listPaths(found, nothingFound("file matches", search), context), details: { path: root } };
}
