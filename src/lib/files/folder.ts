/** A folder held open. Whatever becomes of its path afterwards, these operations happen in that very folder. */
import { closeSync, constants } from "node:fs";
import { basename, dirname } from "node:path";
import { codeOf } from "../errors.ts";
import { systemError } from "./errors.ts";
import { AT_FDCWD, AT_REMOVEDIR, checked, cString, libc, O_CLOEXEC, O_SEARCH } from "./libc.ts";

const AS_FOLDER = O_SEARCH | constants.O_DIRECTORY | constants.O_NOFOLLOW | O_CLOEXEC;
const AS_NEW_FILE = constants.O_WRONLY | constants.O_CREAT | constants.O_EXCL | O_CLOEXEC;
const TO_READ = constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK | constants.O_NOCTTY | O_CLOEXEC;
const PATH_MAX = 4_096;

export class Folder {
  constructor(readonly fd: number) {}

  enter(name: string): Folder {
    try {
      return new Folder(checked(libc.openat(this.fd, cString(name), AS_FOLDER, 0)));
    } catch (error) {
      throw codeOf(error) === "ENOTDIR" && this.entry(name)?.linkTo ? systemError("ELOOP") : error;
    }
  }

  /** Undefined if nothing has that name. */
  entry(name: string): { linkTo?: string } | undefined {
    const target = Buffer.allocUnsafe(PATH_MAX);
    try {
      return { linkTo: target.toString("utf8", 0, checked(libc.readlinkat(this.fd, cString(name), target, PATH_MAX))) };
    } catch (error) {
      return codeOf(error) === "EINVAL" ? {} : undefined;
    }
  }

  /** openat is variadic, so on Apple silicon the mode does not arrive. Always set it on the descriptor. */
  createFile(name: string): number {
    return checked(libc.openat(this.fd, cString(name), AS_NEW_FILE, 0o600));
  }

  openFile(name: string): number {
    return checked(libc.openat(this.fd, cString(name), TO_READ, 0));
  }

  createLink(name: string, target: string) {
    checked(libc.symlinkat(cString(target), this.fd, cString(name)));
  }

  setMode(mode: number) {
    checked(libc.fchmodat(this.fd, cString("."), mode, 0));
  }

  createFolder(name: string) {
    checked(libc.mkdirat(this.fd, cString(name), 0o777));
  }

  removeFile(name: string) {
    checked(libc.unlinkat(this.fd, cString(name), 0));
  }

  removeFolder(name: string) {
    checked(libc.unlinkat(this.fd, cString(name), AT_REMOVEDIR));
  }

  rename(name: string, to: string) {
    checked(libc.renameat(this.fd, cString(name), this.fd, cString(to)));
  }

  link(name: string, folder: Folder, to: string) {
    checked(libc.linkat(this.fd, cString(name), folder.fd, cString(to), 0));
  }
}

/** Reaches real paths from the root, one name at a time, never through a symlink. */
export class Folders implements Disposable {
  readonly #open = new Map<string, Folder>();
  /** The folders that `reach` had to make, outermost first. */
  readonly created: { parent: Folder; name: string }[] = [];

  reach(path: string, { create = false } = {}): Folder {
    return this.#open.getOrInsertComputed(path, () => this.#enter(path, create));
  }

  #enter(path: string, create: boolean): Folder {
    if (path === dirname(path)) return new Folder(AT_FDCWD).enter("/");
    const parent = this.reach(dirname(path), { create });
    const name = basename(path);
    try {
      return parent.enter(name);
    } catch (error) {
      if (!create || parent.entry(name)) throw error;
    }
    parent.createFolder(name);
    this.created.push({ parent, name });
    return parent.enter(name);
  }

  [Symbol.dispose]() {
    for (const { fd } of this.#open.values()) closeSync(fd);
  }
}
