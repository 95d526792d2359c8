import { countChanges, differ } from "../../lib/diff.ts";
import { isBinary } from "../../lib/media/content.ts";
import type { FileChange } from "../../protocol/changes.ts";
import type { VariantFile, VariantFiles } from "./parts.ts";

const MAX_DIFFED_BYTES = 200_000;

export function diffVariants(before: VariantFiles, after: VariantFiles): FileChange[] {
  return [...new Set([...before.keys(), ...after.keys()])]
    .sort()
    .filter((path) => !Bun.deepEquals(before.get(path), after.get(path)))
    .map((path) => changeOf(path, before.get(path), after.get(path)));
}

function changeOf(path: string, before: VariantFile | undefined, after: VariantFile | undefined): FileChange {
  const status = !before ? "added" : !after ? "deleted" : "modified";
  const sides = [before, after].map((file) => file?.bytes ?? Buffer.alloc(0));
  if (sides.some((bytes) => bytes.length > MAX_DIFFED_BYTES || isBinary(bytes))) {
    return { path, status, from: null, added: 0, removed: 0, patch: null };
  }
  const [oldText = "", newText = ""] = sides.map(String);
  const hunks = differ.createPatch(oldText, newText);
  const mode =
    before && after && before.executable !== after.executable ? `new mode ${after.executable ? 100755 : 100644}\n` : "";
  const header = `--- ${before ? `a/${path}` : "/dev/null"}\n+++ ${after ? `b/${path}` : "/dev/null"}\n`;
  return { path, status, from: null, ...countChanges(hunks), patch: mode + header + hunks };
}
