import { mkdtempSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { messageOf } from "../../lib/errors.ts";
import { realPath } from "../../lib/paths.ts";
import { MINIMAL_PATH } from "./sandbox.ts";

/** The second try is for commands that were still dying, and for folders that they made read-only. */
const REMOVER =
  'read -r group && { read -r _; kill -9 "-$group"; }; rm -rf "$FOLDER" || { sleep 1; chmod -R u+rwx "$FOLDER"; rm -rf "$FOLDER"; }';

export type TempFolder = ReturnType<typeof removedAtEnd>;

/** A private folder that goes when it is disposed of or this process ends, even by SIGKILL: a shell waits for that. */
export function makeTempFolder(parent = tmpdir()): TempFolder {
  let path: string;
  try {
    path = mkdtempSync(join(realPath(parent), "xagent-"));
  } catch (error) {
    throw new Error(`Commands need a temp folder (${messageOf(error)}). The person can set TMPDIR to a writable one.`);
  }
  return removedAtEnd(path);
}

/** It also removes what is read-only, and goes on if this process ends first. */
export const removeFolder = async (path: string) => removedAtEnd(path)[Symbol.asyncDispose]();

export function removedAtEnd(path: string) {
  const remover = Bun.spawn(["/bin/sh", "-c", REMOVER], {
    cwd: "/",
    env: { PATH: MINIMAL_PATH, FOLDER: path },
    detached: true,
    stdio: ["pipe", "ignore", "ignore"],
  });
  remover.unref();
  return {
    path,
    /** Names a process group to kill first, since it would write the folder anew as it shut down. */
    killFirst(group: number) {
      remover.stdin.write(`${group}\n`);
      void remover.stdin.flush();
    },
    async [Symbol.asyncDispose]() {
      remover.ref();
      await remover.stdin.end();
      await remover.exited;
    },
  };
}
