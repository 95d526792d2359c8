/** Tells changes that the model's own command makes, such as a formatter's, apart from changes by others. */
import { lstatSync } from "node:fs";
import type { ToolOutput } from "../../agent/tool.ts";
import { openReal } from "../../lib/files/read.ts";
import type { Run } from "../../runtime/feature.ts";
import { fingerprintOf, MAX_HASHED_BYTES, markSeen, type SeenFile } from "./read-cache.ts";

/** By path. A file is hashed again only when it has been touched. */
export type FingerprintCache = Map<string, { identity: string; fingerprint: string }>;

function currentFingerprint(path: string, cache: FingerprintCache): string | undefined {
  try {
    const { ino, size, ctimeNs } = lstatSync(path, { bigint: true });
    const identity = `${ino} ${size} ${ctimeNs}`;
    if (cache.get(path)?.identity !== identity) {
      using file = openReal(path);
      const bytes = file.stats.size <= MAX_HASHED_BYTES ? file.readAt(0, Number(file.stats.size)) : undefined;
      cache.set(path, { identity, fingerprint: fingerprintOf(file.stats, bytes) });
    }
    return cache.get(path)?.fingerprint;
  } catch {
    // It is gone, or no longer a file.
    return undefined;
  }
}

export async function trackChanges(
  run: Run,
  seen: Map<string, SeenFile>,
  cache: FingerprintCache,
  command: () => Promise<ToolOutput>,
) {
  // A file that someone else has already changed stays marked as changed, whatever the command does to it.
  const current = [...seen].filter(([path, { fingerprint }]) => currentFingerprint(path, cache) === fingerprint);
  const output = await command();
  for (const [path, before] of run.signal.aborted ? [] : current) {
    const fingerprint = currentFingerprint(path, cache);
    if (fingerprint !== undefined && fingerprint !== before.fingerprint)
      markSeen(run, path, { fingerprint, unread: true });
  }
  return output;
}
