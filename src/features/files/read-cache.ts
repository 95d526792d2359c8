/** Which version of each file the model has seen. It is stored with the session, so it lasts across runs. */
import { type BigIntStats, lstatSync } from "node:fs";
import type { ToolOutput } from "../../agent/tool.ts";
import { openReal } from "../../lib/files/read.ts";
import type { Run } from "../../runtime/feature.ts";
import type { Store } from "../../store/store.ts";

/** Up to here a file is known by its content, so `touch` or a checkout of the same text is no change. */
export const MAX_HASHED_BYTES = 1_000_000;

export const fingerprintOf = (stats: BigIntStats, bytes: Uint8Array | undefined) =>
  bytes && stats.size <= MAX_HASHED_BYTES ? Bun.hash(bytes).toString(16) : `${stats.size}-${stats.mtimeNs}`;

interface SeenFile {
  fingerprint: string;
  /** The model's own command made this version, and the model has not read it. */
  unread?: boolean | undefined;
}

const KEY = "file:";
const UNREAD = "unread ";

const parse = (value: string): SeenFile => ({
  fingerprint: value.replace(UNREAD, ""),
  unread: value.startsWith(UNREAD),
});

export function lastSeen(run: Run, path: string): SeenFile | undefined {
  const value = run.services.store.sessions.value(run.transcriptId, KEY + path);
  return value === undefined ? undefined : parse(value);
}

export function markSeen(run: Run, path: string, { fingerprint, unread }: SeenFile) {
  const { sessions } = run.services.store;
  const value = unread ? UNREAD + fingerprint : fingerprint;
  if (sessions.value(run.transcriptId, KEY + path) === value) return;
  run.transaction(() => sessions.setValue(run.transcriptId, KEY + path, value));
}

/** Each file then counts as changed since it was read, so none is replaced from a memory of an older text. */
export const invalidateReadCache = (store: Store, sessionId: string) => store.sessions.blankValues(sessionId, KEY);

/** Tells changes that the model's own command makes, such as a formatter's, apart from changes by others. */
export async function trackChanges(run: Run, command: () => Promise<ToolOutput>) {
  const stored = run.services.store.sessions.values(run.transcriptId, KEY);
  const seen = stored.map(({ key, value }) => ({ path: key.slice(KEY.length), ...parse(value) }));
  // A file that someone else has already changed stays marked as changed, whatever the command does to it.
  const current = seen.filter(({ path, fingerprint }) => currentFingerprint(path, run) === fingerprint);
  const output = await command();
  for (const { path, fingerprint: before } of run.signal.aborted ? [] : current) {
    const fingerprint = currentFingerprint(path, run);
    if (fingerprint !== undefined && fingerprint !== before) markSeen(run, path, { fingerprint, unread: true });
  }
  return output;
}

/** By path. A file is hashed again only when it has been touched. */
const fingerprintCache = () => new Map<string, { identity: string; fingerprint: string }>();

function currentFingerprint(path: string, run: Run): string | undefined {
  const cache = run.once(fingerprintCache);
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
