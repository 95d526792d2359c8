import { Database } from "bun:sqlite";
import { existsSync, rmSync } from "node:fs";
import { join } from "node:path";
import { makePrivateFolder } from "../lib/home.ts";
import { newId } from "../lib/ids.ts";
import { entriesIn } from "../lib/paths.ts";
import { isBusy } from "./database.ts";

/**
 * Proof that the process driving a run is alive: it holds a lock on an empty file, and the kernel lets go however the
 * process ends. A pid could be recycled, or belong to another container. SQLite is only the portable way to lock.
 */
export class OwnerLock {
  readonly #folder: string;
  #held: { id: string; lock: Database } | undefined;

  constructor(stateDir: string, folder = "owners") {
    this.#folder = join(stateDir, folder);
  }

  /** Takes the lock if need be, and returns this process's id in the store. */
  claim(name = `pid${process.pid}`): string {
    if (!this.#held) {
      const id = newId(name);
      const lock = new Database(join(makePrivateFolder(this.#folder), id));
      lock.run("PRAGMA journal_mode = MEMORY; BEGIN EXCLUSIVE");
      this.#held = { id, lock };
    }
    return this.#held.id;
  }

  isSelf(id: string): boolean {
    return id === this.#held?.id;
  }

  /** Whether any live process has claimed a lock with that name. */
  isHeldFor(name: string): boolean {
    return entriesIn(this.#folder).some((entry) => entry.name.startsWith(`${name}_`) && this.isAlive(entry.name));
  }

  isAlive(id: string): boolean {
    const path = join(this.#folder, id);
    try {
      using probe = new Database(path, { readonly: true });
      probe.run("SELECT 1 FROM sqlite_master");
    } catch (error) {
      // Any other error proves nothing, so the process counts as alive while its file exists.
      return isBusy(error) || existsSync(path);
    }
    rmSync(path, { force: true });
    return false;
  }

  release() {
    if (!this.#held) return;
    rmSync(join(this.#folder, this.#held.id), { force: true });
    this.#held.lock.close();
    this.#held = undefined;
  }
}
