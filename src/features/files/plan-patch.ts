import { messageOf } from "../../lib/errors.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { kindOf, reported } from "./change-report.ts";
import { changeAsRead } from "./notebook-edit.ts";
import { applyHunks } from "./patch-hunks.ts";
import { type Operation, parsePatch } from "./patch-parser.ts";
import { allowedPath, oneLine, realNameNote, shown } from "./paths.ts";
import { assertRead, assertWritable, asText, type Change, contentOf, type Plan, targetAt } from "./plan.ts";
import { rewritten } from "./plan-write.ts";
import { lastSeen } from "./stamps.ts";

const DONE = { add: "Added", update: "Updated", delete: "Deleted", move: "Moved" };

/** A file as the patch's earlier operations have left it. `bytes` is undefined until one of them changes it. */
type Draft = Omit<Change, "bytes"> & Partial<Pick<Change, "bytes">>;

export function planPatch({ patch }: { patch: string }, context: ToolContext): Plan {
  const { run } = context;
  const drafts = new Map<string, Draft>();
  let pathsTaken = 0;
  const nextDraft = () => {
    const path = allowedPath(context, pathsTaken++);
    const draft = drafts.get(path) ?? { before: targetAt(path, run, { orLink: true }) };
    drafts.set(path, draft);
    return draft;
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
  const name = ({ path }: { path: string }) => oneLine(shown(path, run));
  const summary = reported(changes).map((change) => {
    const from = change.movedFrom ? `${name(change.movedFrom)} to ` : "";
    return `${DONE[kindOf(change)]} ${from}${name(change.before)}`;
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

  const old = draft.bytes ?? contentOf(draft.before);
  const mask = (text: string) => run.services.redactor.maskOwn(text);
  const { hunks, moveTo } = operation;
  if (hunks.length > 0) assertWritable(draft.before);
  const patched = (text: Buffer) => ({ bytes: applyHunks(text, hunks, shown(path, run), mask) });
  draft.bytes = hunks.length > 0 ? changeAsRead(path, asText(old, path), mask, patched).bytes : old;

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
