import assert from "node:assert/strict";
import { applyHunks } from "../../../features/files/patch-hunks.ts";
import { operationPaths, parsePatch } from "../../../features/files/patch-parser.ts";
import { attempt, fuzzText } from "./mutate.ts";

const FILE = "class A:\n    def f(self):\n        return 1\n\n    def g(self):\n        return 1\nend\n";

const EXAMPLES = [
  "*** Add File: new.txt\n+one\n+\n+two\n*** Delete File: old.txt",
  "*** Update File: a.py\n@@ class A:\n@@     def g(self):\n-        return 1\n+        return 2",
  "*** Update File: a.py\n*** Move to: b.py\n@@ -1,2 +1,2 @@\n-class A:\n+class B:\n     def f(self):\n@@\n end\n+more\n*** End of File",
  "*** Update File: a.py\n--- a/a.py\n+++ b/a.py\n@@\n         return 1\n\n+    x = 0\n     def g(self):",
].map((body) => `*** Begin Patch\n${body}\n*** End Patch\n`);

const WORDS = [
  ..."+- *@/",
  "@@\n",
  "@@ end\n",
  "+x\n",
  "-end\n",
  " end\n",
  "@@ -0,0 +1 @@\n",
  "*** ",
  "*** End Patch\n",
].concat([
  "*** Update File: ",
  "*** Add File: a\n",
  "*** Move to: ",
  "*** End of File\n",
  "\\ No newline at end of file\n",
]);

const countLines = (text: string) => text.split("\n").length;

export const fuzzPatch = fuzzText(EXAMPLES, WORDS, 300_000, (patch) => {
  const operations = attempt(
    () => parsePatch(patch),
    /^(Line \d+ of the patch|The patch (names no|has over|does not end))/,
  );
  if (!operations) return "refused";
  assert.match(patch, /End Patch/i, "a patch that may have been cut short was taken");
  for (const { path } of operations.flatMap(operationPaths)) assert.match(path, /^[^\0\n]{0,4095}[^\0\n/]$/);
  if (!patch.includes("\r")) assert.deepEqual(parsePatch(patch.replaceAll("\n", "\r\n")), operations);

  const update = operations.find((operation) => operation.kind === "update");
  if (!update) return "parsed";
  const apply = () => applyHunks(Buffer.from(FILE), update.hunks, "a.py", (text) => text).toString();
  const result = attempt(apply, /^Hunk \d+ of a\.py (does not match|matches in more|changes lines)|too long to place/);
  if (result === undefined) return "misplaced";
  const signed = (wanted: string) => update.hunks.flatMap(({ lines }) => lines.filter(({ sign }) => sign === wanted));
  assert.equal(countLines(result), countLines(FILE) + signed("+").length - signed("-").length);
  const written = new Set(result.split("\n").map((line) => line.trim()));
  for (const { text } of signed("+")) assert(written.has(text.trim()), "an added line is missing");
  return "applied";
});
