/**
 * A write to a file reaches all its names. Those outside the workspace, as in a package store, must keep what they
 * hold.
 */
import { closeSync, constants, fchmodSync, fchownSync, futimesSync, type Stats } from "node:fs";
import { copyFile } from "node:fs/promises";
import { basename, dirname, join, relative } from "node:path";
import { Folders } from "../lib/files/folder.ts";
import { openReal } from "../lib/files/read.ts";
import { temporaryName } from "../lib/files/write.ts";
import { entriesIn, entryAt, isWithin } from "../lib/paths.ts";
import { rebuiltPart } from "../lib/rebuilt.ts";
import { pacer } from "../lib/wait.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { isHidden } from "./boundary/hidden.ts";
import { isReadOnly } from "./boundary/read-only.ts";
import { workspacesOf } from "./git/workspace.ts";

const keyOf = ({ dev, ino }: Stats) => `${dev} ${ino}`;

/** No system call lists a file's names, so this walks the workspace: once, and only as far as it must. */
export class HardLinks {
  readonly #names = new Map<string, Set<string>>();
  readonly #listed = new Set<string>();
  readonly #roots: string[];
  #unlisted: string[];

  constructor(private readonly boundary: Boundary) {
    this.#roots = workspacesOf(boundary).map(({ root }) => root);
    this.#unlisted = [...this.#roots];
  }

  /** All of a file's names in the workspace, this one first. */
  async namesOf(path: string, stats = entryAt(path)): Promise<string[]> {
    if (!stats?.isFile() || stats.nlink < 2) return [path];
    const known = this.#names.getOrInsert(keyOf(stats), new Set()).add(path);
    const isName = (name: string, there = entryAt(name)) => !!there && keyOf(there) === keyOf(stats);
    const found = () => [...new Set([path, ...known])].filter((name) => isName(name));
    const pace = pacer();
    // Most links are made beside their file.
    for (let folder: string | undefined = dirname(path); folder; folder = this.#unlisted.pop()) {
      if (known.size >= stats.nlink && found().length >= stats.nlink) break;
      this.#list(folder);
      await pace();
    }
    return found();
  }

  #list(folder: string) {
    if (this.#listed.has(folder)) return;
    this.#listed.add(folder);
    for (const entry of entriesIn(folder)) this.#note(join(folder, entry.name));
  }

  #note(path: string) {
    const isClosed = basename(path) === ".git" || isHidden(this.boundary, path) || isReadOnly(this.boundary, path);
    const stats = isClosed ? undefined : entryAt(path);
    if (stats?.isDirectory() && path !== this.boundary.home) this.#unlisted.push(path);
    if (stats?.isFile()) this.#names.getOrInsert(keyOf(stats), new Set()).add(path);
  }

  /** A new name, in a folder that may have been listed already. */
  noteCreated(path: string) {
    if (this.#listed.has(dirname(path))) this.#note(path);
  }

  /** Called before the rename, which may fail. */
  noteRenamed(from: string, to: string) {
    const stats = this.#listed.size > 0 ? entryAt(from) : undefined;
    if (stats?.isFile() && this.#rootOf(to)) this.#names.getOrInsert(keyOf(stats), new Set()).add(to);
    if (!stats?.isDirectory()) return;
    this.#listed.clear();
    this.#unlisted = [...this.#roots];
  }

  #rootOf = (path: string) => this.#roots.find((root) => isWithin(path, root));

  /** Gives the workspace its own copy, if the file has names elsewhere. Returns the names that a write will reach. */
  async separate(path: string): Promise<string[]> {
    const [stats, root] = [entryAt(path), this.#rootOf(path)];
    if (!stats?.isFile() || stats.nlink < 2 || !root) return [path];
    const isInstalled = rebuiltPart(relative(root, path), () => false) !== undefined;
    const names = isInstalled ? [path] : await this.namesOf(path, stats);
    if (names.length >= stats.nlink) return names;
    await replaceWithCopy(path, names, stats);
    const copy = entryAt(path);
    if (copy) this.#names.set(keyOf(copy), new Set(names));
    return names;
  }
}

async function replaceWithCopy(path: string, names: string[], { uid, gid, mode, atimeMs, mtimeMs }: Stats) {
  using folders = new Folders();
  using original = openReal(path);
  const [folder, staged] = [folders.reach(dirname(path)), temporaryName()];
  const fd = folder.createFile(staged);
  try {
    await copyFile(`/dev/fd/${original.fd}`, `/dev/fd/${fd}`, constants.COPYFILE_FICLONE);
    if (process.geteuid?.() === 0) fchownSync(fd, uid, gid);
    fchmodSync(fd, mode & 0o777);
    futimesSync(fd, atimeMs / 1_000, mtimeMs / 1_000);
    for (const name of names) {
      const [there, alias] = [folders.reach(dirname(name)), temporaryName()];
      folder.link(staged, there, alias);
      there.rename(alias, basename(name));
    }
  } finally {
    closeSync(fd);
    folder.removeFile(staged);
  }
}
