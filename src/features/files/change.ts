/** What the changing tools share: each makes a plan, which is shown for approval and then carried out. */

import { isAscii } from "node:buffer";
import type { ToolOutput } from "../../agent/tool.ts";
import { messageOf } from "../../lib/errors.ts";
import type { Snapshot } from "../../lib/files/read.ts";
import { type FileWrite, writeFiles } from "../../lib/files/write.ts";
import { MASK } from "../../lib/redaction/redactor.ts";
import { isEnvFile } from "../../lib/redaction/secret-names.ts";
import { cutEnd } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { isHidden } from "../../sandbox/boundary/hidden.ts";
import { boundedDiff, kindOf, reported, unifiedDiff } from "./change-report.ts";
import { assertOneEncoding, hasOtherEncoding } from "./encoding.ts";
import { otherNames } from "./hard-links.ts";
import { assertStaysNotebook } from "./notebook-edit.ts";
import { shown } from "./paths.ts";
import type { Change, Plan } from "./plan.ts";
import { lastSeen, noteSeen, stampOf } from "./stamps.ts";

export function previewPlan(plan: () => Plan, { run, effect }: ToolContext): string {
  try {
    return unifiedDiff(checked(plan(), run).changes, run);
  } catch (error) {
    // Before a yes, even the reason for a miss would tell the model what a hidden file holds.
    if (!effect.writes?.some((path) => isHidden(run.config.sandbox, path))) throw error;
    return `This change will fail: ${messageOf(error)}\n`;
  }
}

export async function carryOut(plan: Plan, { run, maxChars }: ToolContext): Promise<ToolOutput> {
  const { changes, summary } = checked(plan, run);
  const notes = changes
    .filter(becomesUtf8)
    .map(({ before }) => `${shown(before.path, run)} was not UTF-8, and now is.`);
  const writes: FileWrite[] = [];
  for (const change of changes) writes.push(await asWrite(change, changes, notes, run));

  run.signal.throwIfAborted();
  const isUnread = ({ path, stats }: Snapshot) => stats && lastSeen(run, path)?.unread;
  const unread = changes.filter(({ before, movedFrom }) => isUnread(movedFrom ?? before)).map(({ before }) => before);
  const written = writeFiles(writes);
  for (const { target, bytes, otherNames = [] } of writes) {
    const stats = written.get(target.path);
    if (!stats || !bytes) continue;
    const seen = { stamp: stampOf(stats, bytes), unread: unread.includes(target) };
    const wasSeen = ({ path, stats }: Snapshot) => stats && lastSeen(run, path)?.stamp === stampOf(stats, target.bytes);
    for (const { path } of [target, ...otherNames.filter(wasSeen)]) noteSeen(run, path, seen);
  }

  return {
    text: cutEnd([summary, ...notes].join("\n"), maxChars),
    details: {
      diff: boundedDiff(changes, run),
      changes: reported(changes).map((change) => ({
        path: change.before.path,
        kind: kindOf(change),
        ...(change.movedFrom && { from: change.movedFrom.path }),
      })),
    },
  };
}

async function asWrite(change: Change, all: Change[], notes: string[], run: Run): Promise<FileWrite> {
  const { before: target, bytes, movedFrom } = change;
  const source = movedFrom ?? target;
  const links = Number(source.stats?.nlink ?? 1) - 1;
  const write = { target, bytes, like: movedFrom?.stats };
  if (bytes === null || links < 1) return write;

  const found = await otherNames(source, run.config.sandbox, run.signal);
  const changeOf = ({ path }: Snapshot) => all.find(({ before }) => before.path === path);
  const clash = found.find((other) => changeOf(other)?.bytes);
  if (clash) throw new Error(`${source.path} and ${clash.path} are hard links to one file. Change only one of them.`);
  const kept = found.filter((other) => !changeOf(other));

  const name = shown(target.path, run);
  if (kept.length > 0)
    notes.push(`${name} is also ${kept.map(({ path }) => shown(path, run)).join(", ")} (hard link).`);
  if (found.length < links) notes.push(`${name} had a hard link outside the workspace, which keeps the old content.`);
  return { ...write, otherNames: kept };
}

function becomesUtf8({ before, bytes, movedFrom }: Change): boolean {
  const old = (movedFrom ?? before).bytes;
  return !!old && !!bytes && hasOtherEncoding(old) && !hasOtherEncoding(bytes) && !isAscii(bytes);
}

/** Throws if the plan would damage what the model could not see. */
function checked(plan: Plan, run: Run): Plan {
  for (const { before, bytes, movedFrom } of plan.changes) {
    const old = (movedFrom ?? before).bytes;
    if (bytes) assertStaysNotebook(before.path, old, bytes);
    if (bytes) assertWritesNoMask(old, bytes, before.path, run);
    if (!old || !bytes) continue;
    assertOneEncoding(old, bytes, shown(before.path, run));
  }
  return plan;
}

/** The masked text is what the model read. Written back, or copied to another file, it would replace the secret. */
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
