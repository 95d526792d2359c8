/** The files of one commit. Listing a tree and printing blobs runs none of the repository's programs. */

import type { Services } from "../../../runtime/services.ts";
import { trustedPath, writableHere } from "../../../sandbox/boundary/trusted-path.ts";

export interface CommitFile {
  mode: number;
  isLink: boolean;
  read(): Buffer | undefined;
}

/** Empty if git or the commit is gone. */
export function commitFiles(services: Services, root: string, gitDir: string, commit: string): Map<string, CommitFile> {
  const PATH = trustedPath(services, [root, ...writableHere(services)]);
  const program = Bun.which("git", { PATH });
  // With no protocol allowed, a partial clone cannot fetch what it lacks.
  const env = { PATH, GIT_DIR: gitDir, GIT_ALLOW_PROTOCOL: "", GIT_NO_LAZY_FETCH: "1" };
  function git(...args: string[]): Buffer | undefined {
    const ran = program ? Bun.spawnSync([program, "-c", "core.fsmonitor=", ...args], { cwd: "/", env }) : undefined;
    return ran?.success ? ran.stdout : undefined;
  }
  const files = new Map<string, CommitFile>();
  for (const line of git("ls-tree", "-r", "-z", "--full-tree", commit)?.toString().split("\0") ?? []) {
    const [, mode = "", id = "", path] = /^(\d+) blob (\w+)\t(.*)$/s.exec(line) ?? [];
    if (!path || path.split("/").some((name) => /^(\.{0,2}|\.git)$/i.test(name))) continue;
    files.set(path, {
      mode: mode === "100755" ? 0o755 : 0o644,
      isLink: mode === "120000",
      read: () => git("cat-file", "blob", id),
    });
  }
  return files;
}
