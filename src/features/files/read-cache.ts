/** Which version of each file the model has seen. It is stored with the session, so it lasts across runs. */
import type { BigIntStats } from "node:fs";
import type { Run } from "../../runtime/feature.ts";
import type { Store } from "../../store/store.ts";

/** Up to here a file is known by its content, so `touch` or a checkout of the same text is no change. */
export const MAX_HASHED_BYTES = 1_000_000;

export const fingerprintOf = (stats: BigIntStats, bytes: Uint8Array | undefined) =>
  bytes && stats.size <= MAX_HASHED_BYTES ? Bun.hash(bytes).toString(16) : `${stats.size}-${stats.mtimeNs}`;

export interface SeenFile {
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

export function allSeen(run: Run): Map<string, SeenFile> {
  const values = run.services.store.sessions.values(run.transcriptId, KEY);
  return new Map(values.map(({ key, value }) => [key.slice(KEY.length), parse(value)]));
}

export function markSeen(run: Run, path: string, { fingerprint, unread }: SeenFile) {
  const { sessions } = run.services.store;
  const value = unread ? UNREAD + fingerprint : fingerprint;
  if (sessions.value(run.transcriptId, KEY + path) === value) return;
  run.transaction(() => sessions.setValue(run.transcriptId, KEY + path, value));
}

/** Each file then counts as changed since it was read, so none is replaced from a memory of an older text. */
export const invalidateReadCache = (store: Store, sessionId: string) => store.sessions.blankValues(sessionId, KEY);
