/** node-gyp downloads Node's headers from a host that no registry names, although Node is installed with them. */
import { dirname, join } from "node:path";
import { textOrEmpty } from "../../lib/files/read.ts";
import type { Env } from "../../lib/home.ts";
import { realPath } from "../../lib/paths.ts";
import { expandPath, findProgram } from "./settings.ts";
import { matches } from "./share.ts";
import type { NewFile } from "./toolchain.ts";

/** Where version managers keep theirs. The `node` on the PATH may be a shim, or a command may pick another. */
const NODES: [folder: string, pattern: string][] = [
  ["$NVM_DIR", "versions/node/*"],
  ["$FNM_DIR", "node-versions/*/installation"],
  ["~/.volta", "tools/image/node/*"],
  ["~/.asdf", "installs/nodejs/*"],
  ["~/.nodenv", "versions/*"],
  ["$DATA/mise", "installs/node/*"],
];

/** node-gyp downloads again if this is below its own number, which is 11 in node-gyp 12. */
const INSTALL_VERSION = "99\n";

/**
 * Each installed Node's headers, laid out as if node-gyp had downloaded them. Its `nodedir` setting would be shorter,
 * but outranks `--target`, so that an addon for Electron or another Node would get the wrong headers.
 */
export function installedHeaders(_: string, { env }: { env: Env }): Record<string, NewFile> {
  const node = findProgram("node", env);
  const managed = NODES.flatMap(([folder, pattern]) => {
    const top = expandPath(folder, env);
    return top.startsWith("/") ? [...matches(top, pattern)].map(([path]) => join(top, path)) : [];
  });
  const files: Record<string, NewFile> = {};
  for (const prefix of node ? [...managed, dirname(dirname(realPath(node)))] : managed) {
    const headers = join(prefix, "include/node");
    const text = textOrEmpty(join(headers, "node_version.h"));
    const numbers = ["MAJOR", "MINOR", "PATCH"].map((part) => text.match(`#define NODE_${part}_VERSION (\\d+)`)?.[1]);
    if (!numbers.every(Boolean)) continue;
    files[`${numbers.join(".")}/include/node`] = { linkTo: headers };
    files[`${numbers.join(".")}/installVersion`] = { bytes: INSTALL_VERSION };
  }
  return files;
}
