import { lstatSync, readdirSync } from "node:fs";
import { join } from "node:path";
import type { Snapshot } from "../../lib/files/read.ts";
import { pacer } from "../../lib/wait.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";

/** A file's other names that are ordinary workspace paths. No system call lists them, so this is a walk. */
export async function otherNames(file: Snapshot, boundary: Boundary, signal: AbortSignal): Promise<Snapshot[]> {
  const { stats } = file;
  const found: Snapshot[] = [];
  if (!stats || whyOutside(boundary, file.path)) return found;

  const pace = pacer(signal);
  const folders = [boundary.root];
  for (const folder of folders) {
    if (found.length + 1 >= stats.nlink) break;
    for (const entry of unlessGone(() => readdirSync(folder, { withFileTypes: true })) ?? []) {
      await pace();
      const path = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== ".git" && !isHidden(boundary, path)) folders.push(path);
      if (!entry.isFile() || path === file.path) continue;
      const other = unlessGone(() => lstatSync(path, { bigint: true }));
      if (other?.ino === stats.ino && other.dev === stats.dev && !whyOutside(boundary, path)) {
        found.push({ path, stats: other });
      }
    }
  }
  return found;
}

/** What cannot be looked at keeps the old content, like a name outside. */
function unlessGone<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
