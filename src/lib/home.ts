/** xagent's home folder, and the private files in it. */
import { mkdirSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";
import { CodedError, messageOf } from "./errors.ts";
import { newId } from "./ids.ts";
import { realPath } from "./paths.ts";

export type Env = Record<string, string | undefined>;

export interface Home {
  dir: string;
  stateDir: string;
  /** Where accounts.json and secrets.json are: the state folder, unless `--account-state` names another. */
  accountDir: string;
}

export function locateHome(env: Env, accountState?: string): Home {
  const dir = realPath(env.XAGENT_HOME || join(homedir(), ".xagent"));
  const stateDir = realPath(join(dir, "state"));
  return { dir, stateDir, accountDir: accountState ? realPath(accountState) : stateDir };
}

export function makePrivateFolder(path: string): string {
  try {
    mkdirSync(path, { recursive: true, mode: 0o700 });
    return path;
  } catch (error) {
    throw new CodedError(
      "storage",
      `Cannot create ${path} (${messageOf(error)}). Set XAGENT_HOME to a folder that you can write to.`,
    );
  }
}

/** Writes the whole file or nothing, so that a reader needs no lock. With `flush`, it waits for the disk. */
export function writeAtomically(path: string, content: string | Uint8Array, mode: number, { flush = false } = {}) {
  const draft = `${path}.${newId("draft")}`;
  try {
    writeFileSync(draft, content, { mode, flag: "wx", flush });
    renameSync(draft, path);
  } catch (error) {
    rmSync(draft, { force: true });
    throw error;
  }
}

/**
 * Copies a program out of the executable, and gives the path to run it by. Bun would put it in the temp folder, where
 * a sandboxed command could swap it. The name holds a hash of the content, so that two versions can share one home.
 */
export function placeProgram(home: Home, name: string, bytes: Uint8Array): string {
  const folder = makePrivateFolder(join(home.stateDir, "bin"));
  const path = join(folder, `${name}-${Bun.hash(bytes).toString(36)}`);
  if (statSync(path, { throwIfNoEntry: false })?.size === bytes.length) return path;
  try {
    writeAtomically(path, bytes, 0o700);
    return path;
  } catch (error) {
    throw new CodedError("storage", `Cannot place ${name} in ${folder}: ${messageOf(error)}.`);
  }
}
