import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { codeBlock, showDiff } from "./content.ts";

test("no text gets out of its code block", () => {
  const unit = fc.constantFrom("`", "```", "~~~", "\n", " ", "<!--", "![](x)", "a", "\r", "\x1b]");
  return fc.assert(
    fc.property(fc.string({ unit }), (text) => {
      expect(Bun.markdown.html(codeBlock(text).content.text)).toMatch(/^<pre><code>[^<]*<\/code><\/pre>\n$/);
    }),
    { seed: 4, numRuns: 500 },
  );
});

const HEADER = "index 1\n--- a/f.txt\n+++ b/f.txt\n";
const show = (diff) => showDiff(diff, ["/work/f.txt"], "/work");

test("putting each pair in place of its old text gives the new file", () => {
  const line = fc.constantFrom("a", "b", "", "c\r", "-- a/x", "++ b/x", "@@ -1 +1 @@", "\\ x", "é\u2028z");
  const rows = fc.array(fc.tuple(fc.option(line, { freq: 20 }), fc.option(line, { freq: 2 })), { size: "medium" });
  const ending = fc.constantFrom("", "\n");
  return fc.assert(
    fc.property(rows, ending, ending, (pairs, oldEnd, newEnd) => {
      // Numbered lines between them make each hunk's place certain.
      const text = (pick, end) =>
        `${pairs
          .flatMap((pair, index) => [`<${index}>`, pick(pair, index) ?? []])
          .flat()
          .join("\n")}.${end}`;
      const before = text(([old]) => old, oldEnd);
      const after = text(([old, fresh], index) => (index % 7 === 0 ? fresh : old), newEnd);
      fc.pre(before !== after);
      const { content } = show(HEADER + Bun.diff.createPatch(before, after));
      expect(content.reduce((file, { oldText, newText }) => file.replace(oldText, () => newText), before)).toBe(after);
    }),
    { seed: 4, numRuns: 300 },
  );
});

test.each([
  ["a move", "index 1\n--- a/old.txt\n+++ b/f.txt\n@@ -1 +1 @@\n-a\n+b\n"],
  ["a deletion", "index 1\n--- a/f.txt\n+++ /dev/null\n@@ -1 +0,0 @@\n-a\n"],
  ["an empty new file beside an edit", `${HEADER}@@ -1 +1 @@\n-a\n+b\n--- /dev/null\n+++ b/empty\n`],
  ["an empty new file before an edit", `--- /dev/null\n+++ b/empty\n${HEADER}@@ -1 +1 @@\n-a\n+b\n`],
  ["a remark", `The old content (9 bytes) is not shown.\n${HEADER}@@ -0,0 +1 @@\n+b\n`],
  ["a cut", `${HEADER}@@ -1 +1 @@\n-a\n+b\n[… 9 characters cut …]\n`],
  ["a hunk that masking shortened", `${HEADER}@@ -1 +1,9 @@\n-a\n+[masked]\n`],
  ["a file that the call did not name", "--- a/g.txt\n+++ b/g.txt\n@@ -1 +1 @@\n-a\n+b\n"],
])("%s is shown whole, as text", (_what, diff) => {
  expect(show(diff)).toEqual({ content: [codeBlock(diff, "diff")], locations: [{ path: "/work/f.txt" }] });
});
