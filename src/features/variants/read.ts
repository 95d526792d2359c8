/** Reads a folder into the form that is hashed and stored, so that the same words saved another way are one version. */

import { isUtf8 } from "node:buffer";
import type { Dirent } from "node:fs";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { openReal } from "../../lib/files/read.ts";
import { realPath, sortedEntries } from "../../lib/paths.ts";
import { XagentError } from "../../protocol/errors.ts";
import { PARTS, type VariantFile, type VariantFiles } from "./parts.ts";

const MAX_ENTRIES = 2_000;
const MAX_BYTES = 20_000_000;

/** What editors, file managers and interpreters leave behind. */
const LITTER = /^(\.git|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|__pycache__|__MACOSX|.*~|\..*\.sw[a-p])$/i;

const tooLarge = (top: string, limit: string) =>
  new XagentError(
    "invalid_request",
    `${top} has over ${limit}, which is too much for a variant. Is it the right folder?`,
  );

export function readVariantFolder(folder: string): { files: VariantFiles; problems: string[] } {
  const top = realPath(folder);
  const files: VariantFiles = new Map();
  const problems: string[] = [];
  const folders = [{ at: top, prefix: "" }];
  let entries = 0;
  let bytesLeft = MAX_BYTES;

  function readFile(at: string, path: string) {
    using file = openReal(at);
    bytesLeft -= Number(file.stats.size);
    if (bytesLeft < 0) throw tooLarge(top, `${MAX_BYTES / 1e6} MB`);
    if (files.has(path)) throw new Error("Another file has the same name but for case. Remove one.");
    files.set(path, normalised(path, file.readAt(0, Number(file.stats.size)), (file.stats.mode & 0o100n) !== 0n));
  }

  for (const { at, prefix } of folders) {
    for (const entry of entriesOf(at)) {
      if (++entries > MAX_ENTRIES) throw tooLarge(top, `${MAX_ENTRIES} files and folders`);
      if (LITTER.test(entry.name) || (prefix === "" && entry.name.startsWith("."))) continue;
      const path = prefix + usualName(entry.name, prefix);
      try {
        if (entry.isSymbolicLink()) throw new Error("It is a link. Put a copy of what it leads to in its place.");
        if (prefix === "") assertIsPart(path, entry);
        if (entry.isDirectory()) folders.push({ at: join(at, entry.name), prefix: `${path}/` });
        else readFile(join(at, entry.name), path);
      } catch (error) {
        if (error instanceof XagentError) throw error;
        problems.push(`${path}: ${messageOf(error)}`);
      }
    }
  }
  return { files: new Map([...files].sort(([a], [b]) => (a < b ? -1 : 1))), problems };
}

function entriesOf(folder: string) {
  try {
    return sortedEntries(folder);
  } catch (error) {
    throw new XagentError("invalid_request", `${messageOf(fileError(error, folder))} Name a variant's folder.`);
  }
}

function usualName(name: string, prefix: string): string {
  const usual = prefix === "" ? PARTS : /^(sub_agents|skills)\/[^/]+\/$/.test(prefix) ? ["AGENT.md", "SKILL.md"] : [];
  return usual.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
}

function assertIsPart(name: string, entry: Dirent) {
  if (!PARTS.includes(name))
    throw new Error(`It is no part of a variant. Move it, or name it one of: ${PARTS.join(", ")}.`);
  if (name.endsWith(".md") === entry.isDirectory()) {
    throw new Error(`It must be a ${entry.isDirectory() ? "file" : "folder"}. Rename or remove it.`);
  }
}

/** Markdown and scripts lose a BOM and carriage returns, with which a `#!` line does not even work. */
function normalised(path: string, bytes: Buffer, executable: boolean): VariantFile {
  const isMarkdown = path.endsWith(".md");
  if (!isUtf8(bytes) || bytes.includes(0)) {
    if (isMarkdown) throw new Error("It is not UTF-8 text. Save it as UTF-8.");
    return { bytes, executable };
  }
  const text = new TextDecoder().decode(bytes);
  const isScript = text.startsWith("#!");
  if (!isMarkdown && !isScript && !path.endsWith(".sh")) return { bytes, executable };
  return { bytes: Buffer.from(text.replaceAll("\r\n", "\n")), executable: !isMarkdown && (isScript || executable) };
}
