/** A variant's files: what its folder may hold, how it is read, and how a version is stored under its hash. */

import { isUtf8 } from "node:buffer";
import { type Dirent, existsSync, mkdirSync, mkdtempSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { fileError } from "../../lib/files/errors.ts";
import { openReal } from "../../lib/files/read.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { realPath, sortedEntries } from "../../lib/paths.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { VariantId } from "../../protocol/run-config.ts";
import { variantFolder } from "../../runtime/plugins.ts";

/** Always in the prompt, in this order, each under its heading. */
export const PROMPT_PARTS = {
  "systemprompt.md": "Instructions",
  "guardrails.md": "Guardrails",
  "memory.md": "Memory",
  "tool_guidance.md": "Tool guidance",
};

const FOLDER_PARTS = ["sub_agents", "skills", "scripts", "plugins"];

const PARTS = [...Object.keys(PROMPT_PARTS), ...FOLDER_PARTS];

export interface VariantFile {
  bytes: Buffer;
  executable: boolean;
}

/** By path from the variant's top. */
export type VariantFiles = Map<string, VariantFile>;

export const textOf = (files: VariantFiles, path: string) => new TextDecoder().decode(files.get(path)?.bytes);

/** The folders directly inside one of the parts. */
export const namesIn = (files: VariantFiles, part: string) => [
  ...new Set([...files.keys()].flatMap((path) => new RegExp(`^${part}/([^/]+)/`).exec(path)?.[1] ?? [])),
];

const MAX_ENTRIES = 2_000;
const MAX_BYTES = 20_000_000;

/** What editors, file managers and interpreters leave behind. */
const IGNORED = /^(\.git|\.DS_Store|\._.*|Thumbs\.db|desktop\.ini|__pycache__|__MACOSX|.*~|\..*\.sw[a-p])$/i;

const tooLarge = (top: string, limit: string) =>
  invalidRequest(`${top} has over ${limit}, which is too much for a variant. Is it the right folder?`);

/** Reads a folder into the form that is hashed and stored, so that the same text saved another way is one version. */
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
      if (IGNORED.test(entry.name) || (prefix === "" && entry.name.startsWith("."))) continue;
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
    throw invalidRequest(`${messageOf(fileError(error, folder))} Name a variant's folder.`);
  }
}

function usualName(name: string, prefix: string): string {
  const usual = prefix === "" ? PARTS : /^(sub_agents|skills)\/[^/]+\/$/.test(prefix) ? ["AGENT.md", "SKILL.md"] : [];
  return usual.find((known) => known.toLowerCase() === name.toLowerCase()) ?? name;
}

function assertIsPart(name: string, entry: Dirent) {
  if (!PARTS.includes(name))
    throw new Error(`It is not part of a variant. Move it, or name it one of: ${PARTS.join(", ")}.`);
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

export function digestOf(files: VariantFiles): string {
  const listing = [...files].map(([path, { bytes, executable }]) => [path, executable, Bun.SHA256.hash(bytes, "hex")]);
  return Bun.SHA256.hash(JSON.stringify(listing), "hex");
}

export const versionOf = (files: VariantFiles) => digestOf(files).slice(0, 16);

export function writeVariantFiles(folder: string, files: VariantFiles, modeMask = 0o777) {
  mkdirSync(folder, { recursive: true });
  for (const [path, { bytes, executable }] of files) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), bytes, { flag: "wx", mode: (executable ? 0o777 : 0o666) & modeMask });
  }
}

/** Undefined if the stored files were changed or removed. */
export function intactFiles(home: string, id: VariantId): VariantFiles | undefined {
  const folder = variantFolder(home, id);
  if (!existsSync(folder)) return undefined;
  const { files, problems } = readVariantFolder(folder);
  return problems.length === 0 && versionOf(files) === id.version ? files : undefined;
}

export function versionFiles(home: string, id: VariantId): VariantFiles {
  const files = intactFiles(home, id);
  if (files) return files;
  throw new XagentError(
    "invalid_config",
    `The files of ${id.scope}@${id.version}, in ${variantFolder(home, id)}, were changed or removed. Commit that folder as a new version, or the original one to mend this.`,
  );
}

/** Call it under the store's write lock. The folder appears whole or not at all. */
export function storeVersionFiles(home: string, id: VariantId, files: VariantFiles) {
  if (intactFiles(home, id)) return;
  const folder = variantFolder(home, id);
  const draft = mkdtempSync(join(makePrivateFolder(dirname(folder)), ".draft-"));
  try {
    writeVariantFiles(draft, files, 0o555);
    // What somebody changed by hand is theirs, so it is moved aside.
    if (existsSync(folder)) renameSync(folder, `${folder}.changed-${Date.now()}`);
    renameSync(draft, folder);
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
}
