/** Finds and reads profiles, skills and templates. In a repository they may be pipes, links to secrets, or far too many. */

import { isUtf8 } from "node:buffer";
import { basename, join } from "node:path";
import { fileError } from "../lib/files/errors.ts";
import { openReal } from "../lib/files/read.ts";
import { realPath, sortedEntries } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { isHidden } from "../sandbox/boundary/hidden.ts";

const MAX_BYTES = 256_000;
const MAX_FOLDERS = 100;

export const markdownNameOf = (path: string) =>
  basename(path)
    .toLowerCase()
    .replace(/(\.agent)?\.md$/, "");

function visiblePath(path: string, boundary: Boundary): string {
  const real = realPath(path);
  if (isHidden(boundary, real)) throw new Error("It leads to a hidden path, and was not read.");
  return real;
}

/** Links to folders are not followed below the top, so the walk cannot loop. `top` may be one file. */
export function listMarkdownFiles(top: string, boundary: Boundary, { nested = false } = {}) {
  if (/\.md$/i.test(top)) return [{ name: markdownNameOf(top), path: top }];
  const files: { name: string; path: string }[] = [];
  const folders = [top];
  for (const folder of folders) {
    for (const entry of entriesOf(folder, boundary)) {
      const path = join(folder, entry.name);
      if (entry.name.startsWith(".") || /^readme\.md$/i.test(entry.name)) continue;
      if (/\.md$/i.test(entry.name)) files.push({ name: markdownNameOf(path), path });
      else if (nested && entry.isDirectory()) folders.push(path);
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

type PathVariables = { PLUGIN_ROOT?: string | undefined; SKILL_DIR?: string };

/** Skills, templates and profiles name the files beside them with a variable, under our name or Claude Code's. */
export const expandPathVariables = (text: string, variables: PathVariables) =>
  text.replace(
    /\$\{(?:XAGENT|CLAUDE)_(PLUGIN_ROOT|SKILL_DIR)\}/g,
    (written, name: keyof PathVariables) => variables[name] ?? written,
  );
