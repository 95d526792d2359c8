import { basename, join } from "node:path";
import { realPath } from "../lib/paths.ts";
import type { Boundary } from "../protocol/run-config.ts";
import { entriesIn } from "./git-files.ts";
import { perRun } from "./workspace/per-run.ts";

const known = perRun<string>();

/** One for each workspace, and never the person's own: what is in a cache gets run. */
export const cacheFolder = (boundary: Boundary) =>
  known(boundary, () => {
    const { home, root, enclosure } = boundary;
    if (enclosure) return join(enclosure.own, "cache");
    const name = `${basename(root).replace(/\W/g, "-").slice(0, 40)}-${Bun.SHA256.hash(root, "hex").slice(0, 16)}`;
    return join(realPath(join(home, "cache")), name);
  });

/** Where commands may have installed programs. It is read off the disk, so the first request need not load the table. */
export function installFolders(boundary: Boundary): string[] {
  const cache = cacheFolder(boundary);
  return entriesIn(cache).flatMap(({ name }) => [join(cache, name, "bin"), join(cache, name)]);
}
