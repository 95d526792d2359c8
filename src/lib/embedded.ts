import { readFileSync, renameSync, rmSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { XagentError } from "../protocol/errors.ts";
import { messageOf } from "./errors.ts";
import { type Home, makePrivateFolder } from "./home.ts";
import { newId } from "./ids.ts";

/**
 * Copies a program out of the executable, and gives the path to run it by. Bun would put it in the temp folder, where
 * a sandboxed command could swap it. The name holds a hash of the content, so that two versions can share one home.
 */
export function placeProgram(home: Home, name: string, embeddedPath: string): string {
  const bytes = readFileSync(embeddedPath);
  const folder = makePrivateFolder(join(home.stateDir, "bin"));
  const path = join(folder, `${name}-${Bun.hash(bytes).toString(36)}`);
  if (statSync(path, { throwIfNoEntry: false })?.size === bytes.length) return path;

  const partial = join(folder, newId("partial"));
  try {
    writeFileSync(partial, bytes, { mode: 0o700, flag: "wx" });
    renameSync(partial, path);
    return path;
  } catch (error) {
    rmSync(partial, { force: true });
    throw new XagentError("storage", `Cannot place ${name} in ${folder}: ${messageOf(error)}.`);
  }
}
