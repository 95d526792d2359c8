/** The `write`, `edit` and `apply_patch` tools. Each prepares a set of changes, which change.ts previews or applies. */
import { isUtf8 } from "node:buffer";
import { accessSync, constants } from "node:fs";
import type { Effect } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import { fileError, systemError } from "../../lib/files/errors.ts";
import { MAX_SNAPSHOT_BYTES, type Snapshot, takeSnapshot } from "../../lib/files/read.ts";
import { bomLength, describeBinary, isBinary } from "../../lib/media/content.ts";
import { counted } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { type ChangeSet, changeKind, type PlannedChange, reportedChanges } from "./change.ts";
import { editAsShown } from "./notebook-edit.ts";
import { applyHunks } from "./patch-hunks.ts";
import { type Operation, operationPaths, parsePatch } from "./patch-parser.ts";
import {
  allowedPath,
  asTyped,
  displayPath,
  escapeName,
  realNameNote,
  resolveEntry,
  resolvePath,
  writesPaths,
} from "./paths.ts";
import { fingerprintOf, lastSeen } from "./read-cache.ts";
import { replaceText } from "./replace.ts";
import { splicesBetween, TextFile } from "./text-file.ts";
import type { EditInput } from "./tools.ts";

export function prepareWrite({ path, content }: { path: string; content: string }, context: ToolContext): ChangeSet {
  const { run } = context;
  const before = snapshotTarget(allowedPath(context), run);
  const realName = realNameNote(path, run);
  // The model may have meant a new file, and know nothing of this one.
  if (realName && before.stats && lastSeen(run, before.path) === undefined) {
    throw new Error(`A file exists whose name looks the same. ${realName} Read it before you replace it.`);
  }
  assertRead(before, run);
  assertWritable(before);
  const bytes = rewritten(before, content.toWellFormed(), run);
  const done = `${before.stats ? "Replaced" : "Created"} ${displayPath(before.path, run)} (${counted(bytes.length, "byte")}).`;
  const kept = [
    bytes.includes("\r\n") && !content.includes("\r") && "line endings",
    bomLength(bytes) > 0 && !content.startsWith("\uFEFF") && "BOM",
    !isUtf8(bytes) && "encoding",
  ].filter(Boolean);
  const summary = kept.length > 0 ? `${done} It keeps its ${kept.join(" and ")}.` : done;
  return { changes: [{ before, bytes }], summary };
}

/** A model that rewrites what it has read cannot repeat what `read` hid (line endings, BOM), so that is kept. */
function rewritten({ path, bytes }: Snapshot, content: string, run: Run): Buffer {
  const spellsOutBytes = content.includes("\r") || content.startsWith("\uFEFF");
  if (!bytes || isBinary(bytes) || spellsOutBytes || lastSeen(run, path) === undefined) return Buffer.from(content);
  const file = new TextFile(bytes);
  const hidesNothing = file.isUtf8 && bomLength(bytes) === 0 && !bytes.includes("\r\n");
  return hidesNothing ? Buffer.from(content) : file.apply(splicesBetween(file.view, content));
}

export function prepareEdit(input: EditInput, context: ToolContext): ChangeSet {
  const { run } = context;
  const before = snapshotTarget(allowedPath(context), run);
  assertWritable(before);
  const name = displayPath(before.path, run);
  const mask = (text: string) => run.services.redactor.maskOwn(text);
  const { bytes, where } = editAsShown(before.path, asText(bytesOf(before), before.path), mask, (text, isOutput) =>
    replaceText(text, input, name, mask, isOutput),
  );
  return { changes: [{ before, bytes }], summary: `Edited ${name}: ${where}.` };
}

const DONE = { add: "Added", update: "Updated", delete: "Deleted", move: "Moved" };

/** A file as the patch's earlier operations have left it. `bytes` is undefined until one of them changes it. */
type Draft = Omit<PlannedChange, "bytes"> & Partial<Pick<PlannedChange, "bytes">>;

export async function patchEffect(patch: string, run: Run): Promise<Effect> {
  const operations = parsePatch(patch);
  const writes = operations.flatMap((operation) => {
    // To delete or move a symlink is to act on the link, not on what it points to.
    const paths = operationPaths(operation).map(({ path, isRemoved }) => ({
      path,
      real: isRemoved ? resolveEntry(path, run) : resolvePath(path, run),
    }));
    // A file may be moved to the plain spelling of its own name.
    return paths.map(({ path, real }, index) => (index > 0 && real === paths[0]?.real ? asTyped(path, run) : real));
  });
  const effect = await writesPaths(writes, run);
  // A patch stands in for `edit`, so it gives no more than that to a run that was denied `write`.
  const onlyEdits = operations.every((operation) => operation.kind === "update" && !operation.moveTo);
  if (onlyEdits || run.config.tools.includes("write")) return effect;
  return {
    ...effect,
    refusal: { code: "capability", reason: "This run may edit files, but not add, move or delete them." },
  };
}

export function preparePatch({ patch }: { patch: string }, context: ToolContext): ChangeSet {
  const { run } = context;
  const drafts = new Map<string, Draft>();
  let pathsTaken = 0;
  const nextDraft = () => {
    const path = allowedPath(context, pathsTaken++);
    return drafts.getOrInsertComputed(path, () => ({ before: snapshotTarget(path, run, { orLink: true }) }));
  };

  const operations = parsePatch(patch);
  for (const operation of operations) {
    try {
      perform(operation, nextDraft, run);
    } catch (error) {
      throw new Error(`Nothing was changed. ${messageOf(error)}`);
    }
  }

  const changes = [...drafts.values()].flatMap(({ bytes, ...draft }) =>
    bytes || (bytes === null && draft.before.stats) ? [{ ...draft, bytes }] : [],
  );
  const name = ({ path }: { path: string }) => escapeName(displayPath(path, run));
  const summary = reportedChanges(changes).map((change) => {
    const from = change.movedFrom ? `${name(change.movedFrom)} to ` : "";
    return `${DONE[changeKind(change)]} ${from}${name(change.before)}`;
  });
  if (summary.length === 0) summary.push("The patch leaves every file as it was.");
  const realNames = operations.flatMap(({ path }) => realNameNote(path, run) || []);
  return { changes, summary: [...summary, ...new Set(realNames)].join("\n") };
}

const exists = ({ before, bytes }: Draft) => (bytes === undefined ? before.stats !== undefined : bytes !== null);

function perform(operation: Operation, nextDraft: () => Draft, run: Run) {
  const draft = nextDraft();
  const { path } = draft.before;

  if (operation.kind !== "update") assertRead(draft.before, run);
  if (operation.kind === "add") {
    if (exists(draft) && (draft.bytes || lastSeen(run, path) === undefined)) {
      throw new Error(`${path} already exists. Use "*** Update File:", or write to replace all of it.`);
    }
    assertWritable(draft.before);
    draft.bytes = rewritten(draft.before, operation.content, run);
    return;
  }

  if (!exists(draft)) throw new Error(`${path} does not exist.`);
  if (operation.kind === "delete") return remove(draft);

  const old = draft.bytes ?? bytesOf(draft.before);
  const mask = (text: string) => run.services.redactor.maskOwn(text);
  const { hunks, moveTo } = operation;
  if (hunks.length > 0) assertWritable(draft.before);
  const patched = (text: Buffer) => ({ bytes: applyHunks(text, hunks, displayPath(path, run), mask) });
  draft.bytes = hunks.length > 0 ? editAsShown(path, asText(old, path), mask, patched).bytes : old;

  const destination = moveTo === undefined ? draft : nextDraft();
  if (destination === draft) return;
  if (exists(destination))
    throw new Error(`${destination.before.path} already exists. Delete it first, or choose another name.`);
  destination.bytes = draft.bytes;
  const origin = draft.movedFrom ?? draft.before;
  destination.movedFrom = origin.stats && origin !== destination.before ? origin : undefined;
  remove(draft);
}

function remove(draft: Draft) {
  draft.bytes = null;
  draft.movedFrom = undefined;
}

/** A file that is about to change. It need not have been read, but must not have changed since it was. */
function snapshotTarget(path: string, run: Run, { orLink = false } = {}): Snapshot {
  const target = takeSnapshot(path);
  if (!target.stats) return target;
  if (target.stats.isSymbolicLink()) {
    if (orLink) return target;
    throw fileError(systemError("ELOOP"), path);
  }
  const seen = lastSeen(run, path);
  if (seen !== undefined && seen.fingerprint !== fingerprintOf(target.stats, target.bytes)) {
    throw new Error(`${path} has changed since you last read it. Read it again, and keep that change.`);
  }
  return target;
}

/** An edit names the text that it replaces. Replacing all could lose what someone saved while a command ran. */
function assertRead({ path, stats }: Snapshot, run: Run) {
  if (!stats?.isFile() || !lastSeen(run, path)?.unread) return;
  throw new Error(`${path} changed while your command ran. Read it again before you replace or delete all of it.`);
}

/** Renaming over a read-only file would work, and defeat the point of its mode. */
function assertWritable({ path, stats }: Snapshot) {
  try {
    if (stats?.isFile()) accessSync(path, constants.W_OK);
  } catch (error) {
    throw fileError(error, path);
  }
}

function bytesOf({ path, stats, bytes }: Snapshot): Buffer {
  if (bytes) return bytes;
  if (!stats) throw new Error(`${path} does not exist. Check the path, or create the file with write.`);
  const what = stats.isSymbolicLink() ? "a symlink" : `over ${MAX_SNAPSHOT_BYTES / 1e6} MB`;
  throw new Error(`${path} is ${what}. Change it with a command.`);
}

function asText(bytes: Buffer, path: string): Buffer {
  if (isBinary(bytes)) throw new Error(`${path} is ${describeBinary(bytes, bytes.length)}.`);
  return bytes;
}
