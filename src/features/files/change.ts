/** Checks a set of changes to files, shows it as a diff for approval, and applies it. */
import { isAscii } from "node:buffer";
import { lstatSync } from "node:fs";
import { join } from "node:path";
import type { ToolOutput } from "../../agent/tool.ts";
import { differ } from "../../lib/diff.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Snapshot } from "../../lib/files/read.ts";
import { type FileWrite, writeFiles } from "../../lib/files/write.ts";
import { isBinary } from "../../lib/media/content.ts";
import { entriesIn } from "../../lib/paths.ts";
import { MASK } from "../../lib/redaction/redactor.ts";
import { isEnvFile } from "../../lib/redaction/secret-names.ts";
import { cutEnd } from "../../lib/text.ts";
import { pacer } from "../../lib/wait.ts";
import type { Boundary } from "../../protocol/run-config.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { whyOutside } from "../../sandbox/boundary/boundary.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { assertStaysNotebook } from "./notebook-edit.ts";
import { displayPath, escapeName } from "./paths.ts";
import { fingerprintOf, lastSeen, markSeen } from "./read-cache.ts";
import { assertOneEncoding, hasOtherEncoding } from "./text-file.ts";

export interface PlannedChange {
  before: Snapshot;
  /** Null deletes. */
  bytes: Buffer | null;
  movedFrom?: Snapshot | undefined;
}

/** The changes of one call. Preparing them changes nothing. */
export interface ChangeSet {
  changes: PlannedChange[];
  /** What the model is told once it is done. */
  summary: string;
}

export function previewChanges(prepare: () => ChangeSet, { run, effect }: ToolContext): string {
  try {
    return unifiedDiff(validated(prepare(), run).changes, run);
  } catch (error) {
    // Before approval, even the reason for a mismatch would tell the model what a hidden file holds.
    if (!effect.writes?.some((path) => isHidden(run.config.sandbox, path))) throw error;
    return `This change will fail: ${messageOf(error)}\n`;
  }
}

export async function applyChanges(changeSet: ChangeSet, { run, maxChars }: ToolContext): Promise<ToolOutput> {
  const { changes, summary } = validated(changeSet, run);
  const notes = changes
    .filter(becomesUtf8)
    .map(({ before }) => `${displayPath(before.path, run)} was not UTF-8, and now is.`);
  const writes: FileWrite[] = [];
  for (const change of changes) writes.push(await asWrite(change, changes, notes, run));

  run.signal.throwIfAborted();
  const isUnread = ({ path, stats }: Snapshot) => stats && lastSeen(run, path)?.unread;
  const unread = changes.filter(({ before, movedFrom }) => isUnread(movedFrom ?? before)).map(({ before }) => before);
  const written = writeFiles(writes);
  for (const { target, bytes, otherNames = [] } of writes) {
    const stats = written.get(target.path);
    if (!stats || !bytes) continue;
    const seen = { fingerprint: fingerprintOf(stats, bytes), unread: unread.includes(target) };
    const wasSeen = ({ path, stats }: Snapshot) =>
      stats && lastSeen(run, path)?.fingerprint === fingerprintOf(stats, target.bytes);
    for (const { path } of [target, ...otherNames.filter(wasSeen)]) markSeen(run, path, seen);
  }

  return {
    text: cutEnd([summary, ...notes].join("\n"), maxChars),
    details: {
      diff: boundedDiff(changes, run),
      changes: reportedChanges(changes).map((change) => ({
        path: change.before.path,
        kind: changeKind(change),
        ...(change.movedFrom && { from: change.movedFrom.path }),
      })),
    },
  };
}

async function asWrite(change: PlannedChange, all: PlannedChange[], notes: string[], run: Run): Promise<FileWrite> {
  const { before: target, bytes, movedFrom } = change;
  const source = movedFrom ?? target;
  const links = Number(source.stats?.nlink ?? 1) - 1;
  const write = { target, bytes, like: movedFrom?.stats };
  if (bytes === null || links < 1) return write;

  const found = await findHardLinks(source, run.config.sandbox, run.signal);
  const changeOf = ({ path }: Snapshot) => all.find(({ before }) => before.path === path);
  const clash = found.find((other) => changeOf(other)?.bytes);
  if (clash) throw new Error(`${source.path} and ${clash.path} are hard links to one file. Change only one of them.`);
  const kept = found.filter((other) => !changeOf(other));

  const name = displayPath(target.path, run);
  if (kept.length > 0)
    notes.push(`${name} is also ${kept.map(({ path }) => displayPath(path, run)).join(", ")} (hard link).`);
  if (found.length < links) notes.push(`${name} had a hard link outside the workspace, which keeps the old content.`);
  return { ...write, otherNames: kept };
}

function becomesUtf8({ before, bytes, movedFrom }: PlannedChange): boolean {
  const old = (movedFrom ?? before).bytes;
  return !!old && !!bytes && hasOtherEncoding(old) && !hasOtherEncoding(bytes) && !isAscii(bytes);
}

/** Throws if a change would damage what the model could not see. */
function validated(changeSet: ChangeSet, run: Run): ChangeSet {
  for (const { before, bytes, movedFrom } of changeSet.changes) {
    const old = (movedFrom ?? before).bytes;
    if (!bytes) continue;
    assertStaysNotebook(before.path, old, bytes);
    assertWritesNoMask(old, bytes, before.path, run);
    if (old) assertOneEncoding(old, bytes, displayPath(before.path, run));
  }
  return changeSet;
}

/** The model reads masked text. If it wrote that back, or copied it to another file, the secret would be lost. */
function assertWritesNoMask(old: Buffer | undefined, bytes: Buffer, path: string, { services: { redactor } }: Run) {
  if (!bytes.includes(MASK)) return;
  const maskedLines = (text: string) => text.split(/\r?\n/).filter((line) => line.includes(MASK));
  const before = old?.toString() ?? "";
  const kept = new Set(maskedLines(before));
  const added = maskedLines(bytes.toString()).filter((line) => !kept.has(line));
  const masks = (text: string) => text.split(MASK).length;
  const held = redactor.credentials.filter((secret) => before.includes(secret));
  const replaces = held.some((secret) => !bytes.includes(secret)) || masks(bytes.toString()) > masks(before);
  const copies = added.some((line) => isEnvFile(path) || redactor.hasMasked(line));
  if (!copies && !(held.length > 0 && added.length > 0 && replaces)) return;
  throw new Error(
    `${MASK} in ${path} stands for a credential that you cannot see, and this would overwrite it. Change only the text around it with an edit, or use a command such as sed or cp.`,
  );
}

const MAX_DIFF_CHARS = 20_000;

export const changeKind = ({ before, bytes, movedFrom }: PlannedChange) =>
  bytes === null ? "delete" : movedFrom ? "move" : before.stats ? "update" : "add";

/** A move is applied as a deletion and an addition, and reported as one change. */
export function reportedChanges(changes: PlannedChange[]): PlannedChange[] {
  const moved = new Set(changes.map(({ bytes, movedFrom }) => bytes && movedFrom));
  return changes.filter(({ before, bytes }) => bytes !== null || !moved.has(before));
}

const unifiedDiff = (changes: PlannedChange[], run: Run) =>
  reportedChanges(changes)
    .map((change) => diffOf(change, run))
    .join("");

/** Cut between lines, so that no credential is left in halves that redaction would miss. */
function boundedDiff(changes: PlannedChange[], run: Run): string {
  const diff = run.services.redactor.maskOwn(unifiedDiff(changes, run));
  if (diff.length <= MAX_DIFF_CHARS) return diff;
  const end = diff.lastIndexOf("\n", MAX_DIFF_CHARS) + 1;
  return `${diff.slice(0, end)}[… ${diff.length - end} characters cut …]\n`;
}

function diffOf({ before, bytes, movedFrom }: PlannedChange, run: Run): string {
  const old = movedFrom ?? before;
  const label = (side: string, path: string) => escapeName(displayPath(path, run).replace(/^(?!\/)/, `${side}/`));
  const header = [
    // The hunks show only part of the old file. With this line, any change to it changes the diff.
    old.stats ? `index ${fingerprintOf(old.stats, old.bytes)}\n` : "",
    `--- ${old.stats ? label("a", old.path) : "/dev/null"}\n`,
    `+++ ${bytes ? label("b", before.path) : "/dev/null"}\n`,
  ].join("");
  if (bytes && old.bytes?.equals(bytes)) return header;

  const oldText = old.bytes && !isBinary(old.bytes) ? old.bytes.toString() : undefined;
  const what = old.stats?.isSymbolicLink() ? "a symlink" : `${old.stats?.size} bytes`;
  const unshown = old.stats && oldText === undefined ? `The old content (${what}) is not shown.\n` : "";
  return unshown + header + differ.createPatch(oldText ?? "", bytes?.toString() ?? "");
}

/** A file's other names that are ordinary workspace paths. No system call lists them, so this is a walk. */
async function findHardLinks(file: Snapshot, boundary: Boundary, signal: AbortSignal): Promise<Snapshot[]> {
  const { stats } = file;
  const found: Snapshot[] = [];
  if (!stats || whyOutside(boundary, file.path)) return found;

  const pace = pacer(signal);
  const folders = [boundary.root];
  for (const folder of folders) {
    if (found.length + 1 >= stats.nlink) break;
    for (const entry of entriesIn(folder)) {
      await pace();
      const path = join(folder, entry.name);
      if (entry.isDirectory() && entry.name !== ".git" && !isHidden(boundary, path)) folders.push(path);
      if (!entry.isFile() || path === file.path) continue;
      const other = statsOf(path);
      if (other?.ino === stats.ino && other.dev === stats.dev && !whyOutside(boundary, path)) {
        found.push({ path, stats: other });
      }
    }
  }
  return found;
}

/** A name that cannot be examined keeps the old content, like a name outside the workspace. */
function statsOf(path: string) {
  try {
    return lstatSync(path, { bigint: true });
  } catch {
    return undefined;
  }
}
