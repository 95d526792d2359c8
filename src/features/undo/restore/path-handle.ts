/** One path in the workspace, reached through no link: what it holds now, and the ways to change that. */
import { constants, copyFileSync, fchmodSync, futimesSync, lstatSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { codeOf } from "../../../lib/errors.ts";
import { type Folder, Folders } from "../../../lib/files/folder.ts";
import { autoClose, isUnchanged, MAX_SNAPSHOT_BYTES, type Snapshot } from "../../../lib/files/read.ts";
import { temporaryName, writeFiles } from "../../../lib/files/write.ts";
import { entriesIn } from "../../../lib/paths.ts";
import {
  type FileEntry,
  isSameContent,
  isUnread,
  NO_STATS,
  type PathEntry,
  type RestorableEntry,
  readEntry,
} from "../store/entry.ts";
import type { KeepBy, ObjectStore } from "../store/objects.ts";

/** For what is never kept, such as a socket. It equals nothing that is. */
const SOMETHING_ELSE: PathEntry = { kind: "uncovered", why: "special", ...NO_STATS };

export interface PathHandle extends Disposable {
  readonly hasFolder: boolean;
  readonly content: PathEntry | undefined;
  /** What is in it, if it is a folder. */
  readonly names: string[];
  /** False for a folder that is not empty. */
  remove(): boolean;
  /** `sameAs` is a path that has just been given that very file. */
  put(entry: RestorableEntry, sameAs?: string): void;
  setFolderMode(mode: number): void;
}

/** `expected` is what the path is thought to hold. A file that is thought to be large is not read. */
export type OpenPath = (path: string, expected: (RestorableEntry | undefined)[]) => PathHandle;

export class DiskPath implements PathHandle {
  readonly #folders = new Folders();
  readonly #name: string;
  readonly #file: Snapshot;
  readonly #bytes: Buffer | undefined;
  readonly hasFolder: boolean = true;
  readonly content: PathEntry | undefined;

  constructor(
    private readonly path: string,
    private readonly expected: (RestorableEntry | undefined)[],
    private readonly objects: ObjectStore,
  ) {
    this.#name = basename(path);
    this.#file = { path };
    try {
      this.#folders.reach(dirname(path));
      this.#file.stats = lstatSync(path, { bigint: true, throwIfNoEntry: false });
    } catch (error) {
      this.hasFolder = false;
      if (["ENOENT", "ENOTDIR", "ELOOP"].includes(codeOf(error) ?? "")) return;
      this[Symbol.dispose]();
      throw error;
    }
    const isRead = expected.some((side) => side?.kind === "file" && !isUnread(side));
    const { entry, bytes } = readEntry(path, isRead ? MAX_SNAPSHOT_BYTES : -1);
    this.content = entry ?? (this.#file.stats && SOMETHING_ELSE);
    this.#bytes = bytes;
  }

  get #folder(): Folder {
    return this.#folders.reach(dirname(this.path));
  }

  get names() {
    return entriesIn(this.path).map(({ name }) => name);
  }

  /** No file is destroyed until it is in the store, whatever room there is, so that a redo stays possible. */
  keep(ways: KeepBy[] = ["link", "copy"]) {
    const { content, objects } = this;
    const [left] = this.expected;
    if (content?.kind !== "file" || left?.kind !== "file" || objects.has(left)) return;
    if (this.#bytes && !isUnread(left)) {
      objects.put(left.hash, this.#bytes);
      objects.flush();
    } else if (!objects.putFile(this.path, { ...content, hash: left.hash }, ways)) {
      throw new Error("It could not be kept for a redo, so it was left alone.");
    }
    // A link changes the file's stats.
    if (isUnread(left) || !this.#bytes) this.#file.stats = lstatSync(this.path, { bigint: true });
  }

  remove(): boolean {
    this.keep();
    try {
      if (this.content?.kind === "file") writeFiles([{ target: this.#file, bytes: null }]);
      else if (this.content?.kind === "folder") this.#folder.removeFolder(this.#name);
      else this.#folder.removeFile(this.#name);
      return true;
    } catch (error) {
      if (codeOf(error) === "ENOTEMPTY" || codeOf(error) === "EEXIST") return false;
      throw error;
    }
  }

  put(entry: RestorableEntry, sameAs?: string) {
    const { content } = this;
    if (entry.kind === "folder") {
      this.#folder.createFolder(this.#name);
      return this.setFolderMode(entry.mode);
    }
    if (entry.kind === "link") return this.#replaceWith((name) => this.#folder.createLink(name, entry.target));
    if (isUnread(entry) && content?.kind === "file" && isSameContent(entry, content)) {
      return this.#setFileMode(this.#name, entry.mode);
    }
    this.keep();
    if (sameAs) return this.#replaceWith((name) => this.#link(sameAs, name));
    if (isUnread(entry)) {
      this.#replaceWith((name) => this.#bringBack(entry, name));
      // A second name in the store would stop gzip and others from touching the file.
      if (entry.links === 1 && lstatSync(this.path).nlink > 1) this.objects.remove(entry.hash);
      return;
    }
    // It keeps the owner of the file that it replaces, or else takes its folder's.
    const { uid, gid } = this.#file.stats ?? lstatSync(dirname(this.path), { bigint: true });
    writeFiles([
      { target: this.#file, bytes: this.objects.get(entry.hash), like: { uid, gid, mode: BigInt(entry.mode) } },
    ]);
  }

  #link(from: string, name: string) {
    this.#folders.reach(dirname(from)).link(basename(from), this.#folder, name);
  }

  #bringBack({ hash, mode, writtenAt = 0 }: FileEntry, name: string) {
    const kept = this.objects.pathOf(hash);
    try {
      this.#link(kept, name);
    } catch {
      using file = autoClose(this.#folder.createFile(name));
      copyFileSync(kept, `/dev/fd/${file.fd}`, constants.COPYFILE_FICLONE);
      fchmodSync(file.fd, mode);
      return futimesSync(file.fd, new Date(), new Date(writtenAt));
    }
    if ((lstatSync(kept).mode & 0o777) !== mode) this.#setFileMode(name, mode);
  }

  #setFileMode(name: string, mode: number) {
    using file = autoClose(this.#folder.openFile(name));
    fchmodSync(file.fd, mode);
  }

  #replaceWith(create: (name: string) => void) {
    const staged = temporaryName();
    try {
      create(staged);
      if (!isUnchanged(this.#file)) throw new Error("It changed meanwhile, so it was left alone.");
      this.#folder.rename(staged, this.#name);
    } finally {
      if (this.#folder.entry(staged)) this.#folder.removeFile(staged);
    }
  }

  setFolderMode(mode: number) {
    this.#folders.reach(this.path).setMode(mode);
  }

  [Symbol.dispose]() {
    this.#folders[Symbol.dispose]();
  }
}

/** Handles that only simulate their changes. Each sees what the others have done. */
export function dryRunPaths(objects: ObjectStore): OpenPath {
  const simulated = new Map<string, RestorableEntry | undefined>();
  const nearestAbove = (path: string): string | undefined =>
    path === "/" ? undefined : simulated.has(dirname(path)) ? dirname(path) : nearestAbove(dirname(path));

  return (path, expected) => {
    const above = nearestAbove(path);
    const real = above === undefined ? new DiskPath(path, expected, objects) : undefined;
    const names = () =>
      real?.names.filter((name) => !simulated.has(join(path, name)) || simulated.get(join(path, name))) ?? [];
    return {
      hasFolder: real?.hasFolder ?? simulated.get(dirname(path))?.kind === "folder",
      content: simulated.has(path) ? simulated.get(path) : real?.content,
      get names() {
        return names();
      },
      remove: () => names().length === 0 && !!simulated.set(path, undefined),
      put: (entry) => void simulated.set(path, entry),
      setFolderMode() {},
      [Symbol.dispose]: () => real?.[Symbol.dispose](),
    };
  };
}
