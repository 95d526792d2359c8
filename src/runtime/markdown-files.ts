/** Finds and reads profiles, skills and templates. In a repository they may be pipes, links to secrets, or far too many. */

import { isUtf8 } from "node:buffer";
import { basename, join, relative } from "node:path";
import { tryOr } from "../lib/errors.ts";
import { fileError } from "../lib/files/errors.ts";
import { openReal } from "../lib/files/read.ts";
import { readFrontmatter } from "../lib/frontmatter.ts";
import { isFolder, isWithinAny, realPath, sortedEntries } from "../lib/paths.ts";
import { isEnvFile } from "../lib/redaction/secret-names.ts";
import { typedName } from "../lib/text.ts";
import type { Boundary, Plugin } from "../protocol/run-config.ts";
import { isHidden } from "../sandbox/boundary/hidden.ts";
import { repositoryOf, workspacesOf } from "../sandbox/git/workspace.ts";
import { pluginDataFolder } from "./plugins.ts";

const MAX_BYTES = 256_000;
const MAX_FOLDERS = 100;

export const markdownNameOf = (path: string) =>
  basename(path)
    .toLowerCase()
    .replace(/(\.agent)?\.md$|\.toml$/, "");

function visiblePath(path: string, boundary: Boundary): string {
  const real = realPath(path);
  if (isHidden(boundary, real)) throw new Error("It leads to a hidden path, and was not read.");
  return real;
}

/** The folders that a repository's files may take text from. A worktree often links to its main checkout. */
export const repositoryFolders = (boundary: Boundary) => [
  ...workspacesOf(boundary).map(({ root }) => root),
  repositoryOf(boundary),
];

/**
 * The real path of a file that is sent to the model without a tool call. Throws the reason if it may not be.
 * A repository chooses such files, so it gets only those `within` its folders, and no .env or .git of this checkout.
 */
export function sendablePath(path: string, boundary: Boundary, within?: string[]): string {
  const real = realPath(path);
  if (isHidden(boundary, real)) throw new Error("It leads to a hidden path.");
  if (within && !isWithinAny(real, within))
    throw new Error("It leads outside the repository. Move it in, or name it with @ in your own AGENTS.md or draft.");
  if (within && (isEnvFile(real) || real.includes("/.git/"))) throw new Error("It may hold this checkout's secrets.");
  return real;
}

/** With `followLinks`, a link to a folder is followed below the top too, once. `top` may be one file. */
export function listMarkdownFiles(
  top: string,
  boundary: Boundary,
  { nested = false, followLinks = false, extension = /\.md$/i } = {},
) {
  if (/\.md$/i.test(top)) return [{ name: markdownNameOf(top), path: top }];
  const files: { name: string; path: string }[] = [];
  const folders = [top];
  const isNewFolder = (link: string) => isFolder(link) && folders.every((known) => realPath(known) !== realPath(link));
  for (const folder of folders) {
    for (const entry of entriesOf(folder, boundary)) {
      const path = join(folder, entry.name);
      if (entry.name.startsWith(".") || /^readme\.md$/i.test(entry.name)) continue;
      if (extension.test(entry.name)) files.push({ name: markdownNameOf(path), path });
      else if (nested && (entry.isDirectory() || (followLinks && isNewFolder(path)))) folders.push(path);
    }
    if (folders.length > MAX_FOLDERS) throw new Error(`It has over ${MAX_FOLDERS} folders. Move some elsewhere.`);
  }
  return files;
}

export function entriesOf(folder: string, boundary: Boundary) {
  try {
    return sortedEntries(visiblePath(folder, boundary));
  } catch (error) {
    throw fileError(error, folder);
  }
}

export function readMarkdownFile(path: string, boundary: Boundary): string {
  using file = openReal(visiblePath(path, boundary));
  if (file.stats.size > MAX_BYTES) throw new Error(`It is over ${MAX_BYTES / 1000} kB. Shorten it.`);
  const bytes = file.readAt(0, Number(file.stats.size));
  if (!isUtf8(bytes) || bytes.includes(0)) throw new Error("It is not UTF-8 text. Save it as UTF-8.");
  return new TextDecoder().decode(bytes);
}

/** For `doctor`: the frontmatter keys that mean nothing here. */
export function noteOnIgnoredKeys(path: string, boundary: Boundary, isKnown: (key: string) => boolean) {
  const fields = tryOr(() => readFrontmatter(readMarkdownFile(path, boundary), isKnown).fields, []);
  const ignored = fields.map(({ key }) => key).filter((key) => !isKnown(key));
  return ignored.length > 0 ? `ignores ${ignored.join(", ")}` : undefined;
}

/** As Claude Code names a command in a subfolder: git/commit.md is `git:commit`. */
export const nestedNameOf = (path: string, top: string) =>
  relative(top, path).replace(/\.md$/i, "").split("/").map(typedName).join(":");

export type PathVariables = { PLUGIN_ROOT?: string; PLUGIN_DATA?: string; SKILL_DIR?: string };

export const pluginVariables = (plugin: Plugin | undefined, { home }: Boundary): PathVariables =>
  plugin ? { PLUGIN_ROOT: plugin.folder, PLUGIN_DATA: pluginDataFolder(home, plugin.name) } : {};

/** Skills, templates and profiles name the files beside them with a variable, under our name or Claude Code's. */
export const expandPathVariables = (text: string, variables: PathVariables) =>
  text.replace(
    /\$\{(?:XAGENT|CLAUDE)_(PLUGIN_ROOT|PLUGIN_DATA|SKILL_DIR)\}/g,
    (written, name: keyof PathVariables) => variables[name] ?? written,
  );
