/** Reads `git diff --raw --patch -z`: a record for each file with its exact name, then the patches in the same order. */
import { countChanges } from "../../lib/diff.ts";
import type { FileChange } from "../../protocol/changes.ts";

const RECORD = /:[^\0]* (?:R\d*\0(?<from>[^\0]*)|(?<letter>[A-Z])\d*)\0(?<path>[^\0]*)\0/gy;

const STATUSES: Record<string, FileChange["status"]> = { A: "added", D: "deleted", R: "renamed" };

export function parseChanges(output: string): FileChange[] {
  const records = [...output.matchAll(RECORD)];
  const patchesAt = records.reduce((length, [record]) => length + record.length, 1);
  const patches = output.slice(patchesAt).split(/(?<=\n)(?=diff --git )/);
  let next = 0;

  return records.map(({ groups: { from = null, letter = "R", path = "" } = {} }) => {
    // A file that became a link, or the reverse, is printed as a removal and an addition.
    const own = patches.slice(next, next + (letter === "T" ? 2 : 1));
    next += own.length;
    const hunks = own.map((patch) => /\n@@ .*/s.exec(patch)?.[0] ?? "").join("");
    const status = STATUSES[letter] ?? "modified";
    // git says the same of a text file that is too large to compare.
    const patch = own.join("").replace(/^Binary files .* differ$/gm, "Binary files, or files over 5 MB, differ");
    return { path, status, from, ...countChanges(hunks), patch: patch || null };
  });
}
