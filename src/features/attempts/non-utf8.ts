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

/** Finds which of `paths` have such a name. A folder that has one is listed without its contents. */
export function nonUtf8(root: string, paths: string[]): RawPath[] {
  const suspects = new Set(paths.filter((path) => path.includes("\uFFFD")));
  return [...new Set(suspects.values().map(dirname))].flatMap((folder) =>
    tryOr(() => readdirSync(join(root, folder), "buffer"), [])
      .map((name) => ({ path: join(folder, name.toString()), name }))
      .filter(({ path, name }) => !isUtf8(name) && suspects.has(path)),
  );
}

export const namesOf = (files: RawPath[]) => listSome(files.map(({ path }) => path).sort(), 10);

/** Moves the files out of a copy before it is removed, and returns a warning. It never throws: the rest has landed. */
export function keepNonUtf8(files: RawPath[], copy: string, keptIn: string): string {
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
