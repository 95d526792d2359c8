import { isUtf8 } from "node:buffer";
import type { Snapshot } from "../../lib/files/read.ts";
import { bomLength, isBinary } from "../../lib/media/content.ts";
import { counted } from "../../lib/text.ts";
import type { Run } from "../../runtime/feature.ts";
import type { ToolContext } from "../../runtime/tool.ts";
import { allowedPath, realNameNote, shown } from "./paths.ts";
import { assertRead, assertWritable, type Plan, targetAt } from "./plan.ts";
import { lastSeen } from "./stamps.ts";
import { splicesBetween, TextFile } from "./text-file.ts";

export function planWrite({ path, content }: { path: string; content: string }, context: ToolContext): Plan {
  const { run } = context;
  const before = targetAt(allowedPath(context), run);
  const realName = realNameNote(path, run);
  // The model may have meant a new file, and know nothing of this one.
  if (realName && before.stats && lastSeen(run, before.path) === undefined) {
    throw new Error(`A file exists whose name looks the same. ${realName} Read it before you replace it.`);
  }
  assertRead(before, run);
  assertWritable(before);
  const bytes = rewritten(before, content.toWellFormed(), run);
  const done = `${before.stats ? "Replaced" : "Created"} ${shown(before.path, run)} (${counted(bytes.length, "byte")}).`;
  const kept = [
    bytes.includes("\r\n") && !content.includes("\r") && "line endings",
    bomLength(bytes) > 0 && !content.startsWith("\uFEFF") && "BOM",
    !isUtf8(bytes) && "encoding",
  ].filter(Boolean);
  const summary = kept.length > 0 ? `${done} It keeps its ${kept.join(" and ")}.` : done;
  return { changes: [{ before, bytes }], summary };
}

/** A model that rewrites what it has read cannot repeat what read did not show it, so that is carried over. */
export function rewritten({ path, bytes }: Snapshot, content: string, run: Run): Buffer {
  const spellsOutBytes = content.includes("\r") || content.startsWith("\uFEFF");
  if (!bytes || isBinary(bytes) || spellsOutBytes || lastSeen(run, path) === undefined) return Buffer.from(content);
  const file = new TextFile(bytes);
  const hidesNothing = file.isUtf8 && bomLength(bytes) === 0 && !bytes.includes("\r\n");
  return hidesNothing ? Buffer.from(content) : file.apply(splicesBetween(file.view, content));
}
