/** Puts what the person already has into a workspace's cache. A command can plant links there, so none is followed. */
import { type Dirent, existsSync, fchmodSync, readlinkSync, writeFileSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { type Folder, Folders } from "../../lib/files/folder.ts";
import { autoClose, openReal } from "../../lib/files/read.ts";
import { temporaryName } from "../../lib/files/write.ts";
import { entriesIn, entryAt } from "../../lib/paths.ts";
import { pacer } from "../../lib/wait.ts";
import type { NewFile, SharedFiles } from "./toolchain.ts";

const MAX_COPY_BYTES = 256_000_000;

/** Lazy, unlike Bun.Glob's scan, so that a caller can stop early in a store of a million files. */
export function* matches(top: string, pattern: string): Generator<[path: string, entry: Dirent]> {
  const parts = pattern.split("/");
  const globs = parts.map((part) => new Bun.Glob(part));
  function* below(folder: string, depth: number): Generator<[string, Dirent]> {
    for (const entry of entriesIn(join(top, folder))) {
      const path = folder ? `${folder}/${entry.name}` : entry.name;
      if (parts[depth] === "**") {
        if (entry.isDirectory()) yield* below(path, depth);
        else if (globs[depth + 1]?.match(entry.name) ?? true) yield [path, entry];
      } else if (globs[depth]?.match(entry.name)) {
        if (depth === parts.length - 1) yield [path, entry];
        else yield* below(path, depth + 1);
      }
    }
  }
  yield* below("", 0);
}

/** What cannot be put there is left out: the tool then downloads it. */
function inFolderOf(path: string, change: (folder: Folder, name: string) => void) {
  try {
    using folders = new Folders();
    change(folders.reach(dirname(path), { create: true }), basename(path));
  } catch {
    // A command has put something else in the way, or the disk is full.
  }
}

export function putFile(path: string, make: () => NewFile) {
  inFolderOf(path, (folder, name) => {
    const file = make();
    if ("linkTo" in file) return folder.createLink(name, file.linkTo);
    const draft = temporaryName();
    using created = autoClose(folder.createFile(draft));
    try {
      writeFileSync(created.fd, file.bytes);
      fchmodSync(created.fd, file.mode ?? 0o600);
      folder.rename(draft, name);
    } catch {
      folder.removeFile(draft);
    }
  });
}

export function addFiles(own: string, list: () => Record<string, NewFile>) {
  try {
    for (const [name, file] of Object.entries(list())) {
      if (("replaces" in file && file.replaces) || !entryAt(join(own, name))) putFile(join(own, name), () => file);
    }
  } catch {
    // What the person has is damaged, and the tool starts afresh.
  }
}

function copyOf(path: string, entry: Dirent): NewFile {
  if (entry.isSymbolicLink()) return { linkTo: readlinkSync(path) };
  using file = openReal(path);
  return { bytes: file.readAt(0, Number(file.stats.size)) };
}

function needsCopy(source: string, copy: string): boolean {
  const [original, own] = [entryAt(source), entryAt(copy)];
  if (!original || original.isDirectory() || original.size > MAX_COPY_BYTES) return false;
  // A database must not be replaced under its journal.
  return !own || (original.mtimeMs > own.mtimeMs && !entryAt(`${copy}-wal`));
}

interface ShareOptions {
  /** Both are real paths. */
  original: string;
  own: string;
  /** With more files than this to add, none is added. */
  limit: number;
  isHidden(path: string): boolean;
}

export async function share(
  { link = [], copy = [], isRewritten }: SharedFiles,
  { original, own, limit, isHidden }: ShareOptions,
) {
  const pace = pacer();
  // The person has cleaned up. A tool would try to download through the dead link.
  for (const pattern of link) {
    for (const [path, entry] of matches(own, pattern)) {
      await pace();
      if (!entry.isSymbolicLink() || existsSync(join(own, path))) continue;
      inFolderOf(join(own, path), (folder, name) => {
        if (folder.entry(name)?.linkTo === join(original, path)) folder.removeFile(name);
      });
      // It would take an empty folder for an empty package.
      for (let at = dirname(path); at !== "." && entriesIn(join(own, at)).length === 0; at = dirname(at)) {
        inFolderOf(join(own, at), (folder, name) => folder.removeFolder(name));
      }
    }
  }

  // Links first: a copy is often an index, which must not name what is not there yet.
  const wanted = new Map<string, () => NewFile>();
  for (const pattern of [...link, ...copy]) {
    for (const [path, entry] of matches(original, pattern)) {
      await pace();
      const [from, to] = [join(original, path), join(own, path)];
      if (link.includes(pattern) && !isRewritten?.(from)) {
        if (!entryAt(to)) wanted.set(to, () => ({ linkTo: from }));
      } else if (needsCopy(from, to) && !isHidden(from)) wanted.set(to, () => copyOf(from, entry));
      if (wanted.size > limit) return;
    }
  }
  for (const [path, make] of wanted) {
    await pace();
    putFile(path, make);
  }
}
