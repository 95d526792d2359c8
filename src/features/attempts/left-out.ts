/** Files whose names are not UTF-8. xagent holds paths as text, so it can neither copy, land nor undo them. */

import { isUtf8 } from "node:buffer";
import { mkdirSync, readdirSync, renameSync } from "node:fs";
import { dirname, join } from "node:path";
import { messageOf, tryOr } from "../../lib/errors.ts";
import { makePrivateFolder } from "../../lib/home.ts";
import { listSome } from "../../lib/text.ts";

export interface RawPath {
  /** From the root, with the bad bytes replaced. */
  path: string;
  name: Buffer;
}

/** Those of the listed paths. A folder stands for all that is in it. */
export function notUtf8(root: string, paths: string[]): RawPath[] {
  const suspects = new Set(paths.filter((path) => path.includes("\uFFFD")));
  return [...new Set(suspects.values().map(dirname))].flatMap((folder) =>
    tryOr(() => readdirSync(join(root, folder), "buffer"), [])
      .map((name) => ({ path: join(folder, name.toString()), name }))
      .filter(({ path, name }) => !isUtf8(name) && suspects.has(path)),
  );
}

export const namesOf = (files: RawPath[]) => listSome(files.map(({ path }) => path).sort(), 10);

/** Moves them out of a copy that is about to be removed, and says so. It does not throw, since the rest has landed. */
export function keepLeftOut(files: RawPath[], copy: string, keptIn: string): string {
  const text = `These did not land, because their names are not UTF-8: ${namesOf(files)}.`;
  try {
    makePrivateFolder(keptIn);
    for (const { path, name } of files) {
      const inside = (root: string) => Buffer.concat([Buffer.from(`${join(root, dirname(path))}/`), name]);
      mkdirSync(join(keptIn, dirname(path)), { recursive: true });
      renameSync(inside(copy), inside(keptIn));
    }
    return `${text} They are kept in ${keptIn} until you remove it.`;
  } catch (error) {
    return `${text} Not all could be kept in ${keptIn}: ${messageOf(error)}`;
  }
}
