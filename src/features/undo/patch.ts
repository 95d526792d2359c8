/** One change as a unified diff, headed as git would head it. */

import { join, resolve } from "node:path";
import { countChanges, differ } from "../../lib/diff.ts";
import { isBinary } from "../../lib/media/content.ts";
import type { FileChange } from "../../protocol/changes.ts";
import { type Covered, isSame } from "./snapshots/entry.ts";
import { look } from "./snapshots/look.ts";
import type { Objects } from "./snapshots/objects.ts";

const MAX_COMPARED_BYTES = 2_000_000;

export interface Pair extends Pick<FileChange, "path" | "from"> {
  before: Covered | undefined;
  after: Covered | undefined;
}

const modeOf = (entry: Covered) =>
  entry.kind === "link" ? "120000" : ((entry.kind === "file" ? 0o100000 : 0o40000) | entry.mode).toString(8);

const quoted = (path: string) => (/[\p{Cc}"\\]/u.test(path) ? JSON.stringify(path) : path);

function textOf(entry: Covered | undefined, path: string, objects: Objects): string | undefined {
  if (entry?.kind !== "file") return entry?.kind === "link" ? entry.target : "";
  if (entry.size > MAX_COMPARED_BYTES) return undefined;
  const now = objects.has(entry) ? undefined : look(path, MAX_COMPARED_BYTES);
  const bytes = now ? isSame(now.entry, entry) && now.bytes : objects.get(entry.hash);
  return bytes && !isBinary(bytes) ? bytes.toString() : undefined;
}

export function patchOf({ path, from, before, after }: Pair, root: string, objects: Objects) {
  const [a, b] = [quoted(join("a", from ?? path)), quoted(join("b", path))];
  const lines = [`diff --git ${a} ${b}`];
  if (before && after && modeOf(before) !== modeOf(after))
    lines.push(`old mode ${modeOf(before)}`, `new mode ${modeOf(after)}`);
  if (after && !before) lines.push(`new file mode ${modeOf(after)}`);
  if (before && !after) lines.push(`deleted file mode ${modeOf(before)}`);
  if (from) lines.push(`rename from ${quoted(from)}`, `rename to ${quoted(path)}`);

  let hunks = "";
  if (before?.kind !== "file" || after?.kind !== "file" || before.hash !== after.hash) {
    const [old, now] = [before, after].map((side) => textOf(side, resolve(root, path), objects));
    const sides = [before ? a : "/dev/null", after ? b : "/dev/null"];
    if (old === undefined || now === undefined) lines.push(`Binary files ${sides.join(" and ")} differ`);
    else hunks = differ.createPatch(old, now);
    if (hunks) lines.push(`--- ${sides[0]}`, `+++ ${sides[1]}`);
  }
  return { ...countChanges(hunks), patch: `${lines.join("\n")}\n${hunks}` };
}
