/** A folder's content as one hash, the same on every machine. */

import { createReadStream, lstatSync, readlinkSync } from "node:fs";
import { join } from "node:path";
import { sortedEntries } from "../../../lib/paths.ts";
import { XagentError } from "../../../protocol/errors.ts";

const MAX_FILES = 200_000;

/** Never part of a task. A `.git` could also make the git that commits a fresh workspace run a program. */
export const isLitter = (name: string) => [".git", ".ds_store"].includes(name.toLowerCase());

function* filesIn(root: string, folder = ""): Generator<string> {
  const entries = sortedEntries(join(root, folder)).filter(({ name }) => !isLitter(name));
  for (const entry of entries) {
    const path = join(folder, entry.name);
    if (entry.isDirectory()) yield* filesIn(root, path);
    else yield path;
  }
}

export async function hashTree(root: string): Promise<string> {
  const hash = new Bun.SHA256();
  let count = 0;
  for (const name of filesIn(root)) {
    const path = join(root, name);
    const stats = lstatSync(path);
    if (++count > MAX_FILES) throw new XagentError("invalid_request", `${root} holds more than ${MAX_FILES} files.`);
    if (stats.isSymbolicLink()) {
      hash.update(JSON.stringify([name, readlinkSync(path)]));
    } else if (stats.isFile()) {
      hash.update(JSON.stringify([name, stats.size, (stats.mode & 0o100) !== 0]));
      for await (const chunk of createReadStream(path)) hash.update(chunk);
    } else {
      throw new XagentError("invalid_request", `${path} is not a file, a folder or a link. Remove it.`);
    }
  }
  return hash.digest("hex");
}
