/** The paths that a run may read and not change, whatever its permission. The shim's rules.c has the same rule. */

import { resolve } from "node:path";
import { coversAny, hasWildcard, reachesInto } from "../../lib/globs.ts";
import { entriesIn } from "../../lib/paths.ts";
import { skippedBy } from "../../lib/rebuilt.ts";
import type { Boundary } from "../../protocol/run-config.ts";

type Scope = Pick<Boundary, "root" | "readOnly">;

export const readOnlyGlobs = ({ root, readOnly = [] }: Scope) => readOnly.map((glob) => resolve(root, glob));

const covers = (glob: string, path: string) =>
  coversAny([glob], path) && !skippedBy(glob).some((name) => path.includes(`/${name}/`));

export const isReadOnly = (boundary: Scope, path: string) => readOnlyGlobs(boundary).some((glob) => covers(glob, path));

/** What the glob matches now. Without a wildcard it is one path, which need not exist. */
export function pathsOfGlob(glob: string): string[] {
  if (!hasWildcard(glob)) return [glob];
  const skipped = [".git", ...skippedBy(glob)];
  const search = (folder: string): string[] =>
    entriesIn(folder).flatMap(({ name }) => {
      const path = resolve(folder, name);
      if (skipped.includes(name)) return [];
      return covers(glob, path) ? path : reachesInto(glob, path) ? search(path) : [];
    });
  return search(glob.replace(/\/[^/]*[*?].*/s, "") || "/");
}
