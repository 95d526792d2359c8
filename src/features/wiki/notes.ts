/** Reads and changes one note. The file is the source of truth; the store keeps only the earlier versions. */

import { isUtf8 } from "node:buffer";
import { messageOf } from "../../lib/errors.ts";
import { type Snapshot, takeSnapshot } from "../../lib/files/read.ts";
import { writeFiles } from "../../lib/files/write.ts";
import { MASK } from "../../lib/redaction/redactor.ts";
import { invalidRequest, XagentError } from "../../protocol/errors.ts";
import type { Services } from "../../runtime/services.ts";
import type { NoteLocation } from "./paths.ts";

export const MAX_NOTE_BYTES = 1_000_000;
const MAX_VERSIONS = 100;

export const versionOf = (bytes: Uint8Array) => Bun.SHA256.hash(bytes, "hex").slice(0, 12);

export const decode = (bytes: Uint8Array) => new TextDecoder().decode(bytes);

function snapshotOf({ path, file }: NoteLocation): Snapshot {
  let snapshot: Snapshot;
  try {
    snapshot = takeSnapshot(file);
  } catch (error) {
    throw invalidRequest(messageOf(error));
  }
  if (snapshot.stats && (!snapshot.bytes || snapshot.bytes.length > MAX_NOTE_BYTES)) {
    throw invalidRequest(
      `${path} is over ${MAX_NOTE_BYTES} bytes, or is a link that leads nowhere. Mend it in an editor.`,
    );
  }
  return snapshot;
}

export function bytesOf(location: NoteLocation) {
  const { bytes } = snapshotOf(location);
  if (bytes) return bytes;
  throw new XagentError("not_found", `The Wiki has no note ${location.path}. List or search its notes.`);
}

/** Redacted: a person's editor can put in a note what a write would refuse. */
export function readNote({ redactor }: Services, location: NoteLocation) {
  const bytes = bytesOf(location);
  // Read as it is, it would be written back with its letters lost.
  if (!isUtf8(bytes)) throw invalidRequest(`${location.file} is not UTF-8 text. Save it as UTF-8.`);
  return { ...location, text: redactor.redact(decode(bytes)), version: versionOf(bytes) };
}

interface Change {
  /** Null removes the note. */
  text: string | null;
  /** The version that was read. None for a new note. */
  base?: string | null | undefined;
}

/** Throws unless the change can be made now. Gives what it would replace. */
export function checkChange({ redactor }: Services, location: NoteLocation, { text, base }: Change): Snapshot {
  const { path } = location;
  const target = snapshotOf(location);
  if (text === null && !target.bytes) throw new XagentError("not_found", `The Wiki has no note ${path}.`);
  if ((base || undefined) !== (target.bytes && versionOf(target.bytes))) {
    const state = !target.bytes ? "is gone. To make it anew, give no base" : base ? "has changed" : "already exists";
    const advice = target.bytes ? " Read it, and give its version as the base." : "";
    throw new XagentError("stale_base", `${path} ${state}.${advice} Nothing was changed.`);
  }
  if (text === null) return target;

  if (Buffer.byteLength(text) > MAX_NOTE_BYTES)
    throw invalidRequest(`A note holds ${MAX_NOTE_BYTES} bytes at most. Split it.`);
  if (redactor.redact(path) !== path)
    throw invalidRequest("The path looks like it holds a credential. Choose another.");
  const masked = redactor.redact(text);
  if (masked !== text) {
    const maskedLines = masked.split("\n");
    const line = text.split("\n").findIndex((line, at) => line !== maskedLines[at]) + 1;
    throw invalidRequest(
      `Line ${line} has what looks like a credential, so nothing was written. Say where it is kept instead.`,
    );
  }
  const before = target.bytes ? decode(target.bytes) : "";
  if (text.includes(MASK) && redactor.redact(before) !== before) {
    throw invalidRequest(
      `${path} holds what looks like a credential, which ${MASK} would replace. Change it in an editor.`,
    );
  }
  return target;
}

/** Gives the new version, or null after a removal. */
export function changeNote(services: Services, location: NoteLocation, change: Change): string | null {
  const { store } = services;
  const target = checkChange(services, location, change);
  const bytes = change.text === null ? null : Buffer.from(change.text);
  // Committed before the file changes, so that no crash can lose the earlier text.
  if (target.bytes) saveVersion(services, location.path, target.bytes);
  // Under the store's lock, no other xagent can write between the last check and the rename.
  store.transaction(() => {
    const now = checkChange(services, location, change);
    try {
      writeFiles([{ target: now, bytes }]);
    } catch (error) {
      throw new XagentError("storage", messageOf(error));
    }
  });
  return bytes && versionOf(bytes);
}

function saveVersion({ store }: Services, path: string, bytes: Uint8Array) {
  const row = [path, versionOf(bytes), new Date().toISOString(), bytes];
  store.sql.run("INSERT OR REPLACE INTO wiki_versions VALUES (?, ?, ?, ?)", ...row);
  store.sql.run(
    `DELETE FROM wiki_versions WHERE rowid IN
       (SELECT rowid FROM wiki_versions WHERE path = ? ORDER BY rowid DESC LIMIT -1 OFFSET ${MAX_VERSIONS})`,
    path,
  );
}

export function readEarlier({ store, redactor }: Services, location: NoteLocation, version: string) {
  const row = store.sql.get<{ bytes: Uint8Array }>(
    "SELECT bytes FROM wiki_versions WHERE path = ? AND version = ?",
    location.path,
    version,
  );
  if (row) return { ...location, version, text: redactor.redact(decode(row.bytes)) };
  throw new XagentError("not_found", `${location.path} has no earlier version ${version}. wiki.versions lists them.`);
}
