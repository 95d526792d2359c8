/** Notices commits, checkouts, resets and the like, from the log that git keeps of HEAD. */
import { join } from "node:path";
import { openReal } from "../../lib/files/read.ts";
import { entryAt } from "../../lib/paths.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { readGitFile } from "../../sandbox/git/workspace.ts";

const MAX_BYTES = 100_000;

/** Gives a function that lists what has happened to HEAD since. */
export function watchHead(gitDir: string): () => string[] {
  const [log, tables] = [join(gitDir, "logs/HEAD"), join(gitDir, "reftable/tables.list")];
  const [size, tablesAt] = [entryAt(log)?.size ?? 0, entryAt(tables)?.ctimeMs];
  return () => {
    // A reftable holds the log in a binary form, together with the refs.
    if (tablesAt !== undefined) return entryAt(tables)?.ctimeMs === tablesAt ? [] : ["a commit, or a change of refs"];
    const now = entryAt(log);
    if (!now?.isFile() || now.size <= size) return [];
    try {
      using file = openReal(log);
      const lines = file
        .readAt(size, MAX_BYTES)
        .toString()
        .matchAll(/^\w+ (\w{7})[^\t\n]*\t(.*)$/gm);
      return [...lines].map(([, commit, what]) => cutEnd(`${commit} ${what}`, 200));
    } catch {
      return ["a commit, or a change of HEAD"];
    }
  };
}

/** Null before the first commit, and where the refs are not plain files. */
export function headCommit(git: Boundary["git"]): string | null {
  if (!git) return null;
  const textOf = (folder: string, name: string) => readGitFile(join(folder, name))?.toString().trim();
  const head = textOf(git.dir, "HEAD");
  const ref = head?.match(/^ref: (refs\/.*)$/)?.[1];
  const packed = () =>
    textOf(git.commonDir, "packed-refs")
      ?.split("\n")
      .find((line) => line.endsWith(` ${ref}`));
  return (ref ? (textOf(git.commonDir, ref) ?? packed()) : head)?.match(/^[\da-f]{40,64}/)?.[0] ?? null;
}
