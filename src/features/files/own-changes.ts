/** Tells what the model's own command did to the files that it has read, as a formatter does, from others' changes. */
import { lstatSync } from "node:fs";
import type { ToolOutput } from "../../agent/tool.ts";
import { openReal } from "../../lib/files/read.ts";
import type { Run } from "../../runtime/feature.ts";
import { MAX_HASHED_BYTES, noteSeen, type Seen, stampOf } from "./stamps.ts";

/** By path. A file is hashed again only when it has been touched. */
export type Looks = Map<string, { identity: string; stamp: string }>;

function stampNow(path: string, looks: Looks): string | undefined {
  try {
    const { ino, size, ctimeNs } = lstatSync(path, { bigint: true });
    const identity = `${ino} ${size} ${ctimeNs}`;
    if (looks.get(path)?.identity !== identity) {
      using file = openReal(path);
      const bytes = file.stats.size <= MAX_HASHED_BYTES ? file.readAt(0, Number(file.stats.size)) : undefined;
      looks.set(path, { identity, stamp: stampOf(file.stats, bytes) });
    }
    return looks.get(path)?.stamp;
  } catch {
    // It is gone, or no longer a file.
    return undefined;
  }
}

export async function followingChanges(
  run: Run,
  seen: Map<string, Seen>,
  looks: Looks,
  command: () => Promise<ToolOutput>,
) {
  // One that someone else has changed already stays theirs, whatever the command does to it.
  const current = [...seen].filter(([path, { stamp }]) => stampNow(path, looks) === stamp);
  const output = await command();
  for (const [path, before] of run.signal.aborted ? [] : current) {
    const stamp = stampNow(path, looks);
    if (stamp !== undefined && stamp !== before.stamp) noteSeen(run, path, { stamp, unread: true });
  }
  return output;
}
