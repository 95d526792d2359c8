import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { differ } from "../../lib/diff.ts";
import { applyHunks } from "./patch-hunks.ts";
import { parsePatch } from "./patch-parser.ts";

const wrap = (body) => `*** Begin Patch\n${body}\n*** End Patch`;
function patched(file, hunks) {
  const [operation] = parsePatch(wrap(`*** Update File: f\n${hunks}`));
  return applyHunks(Buffer.from(file, "latin1"), operation.hunks, "f", (text) => text).toString("latin1");
}

const PLAIN = wrap("*** Add File: new\n+one\n+\n+two\n*** Update File: a b\n@@\n x\n \n-y\n+z\n*** Delete File: old");

test("each kind of operation is read", () => {
  const lines = [
    [" ", "x"],
    [" ", ""],
    ["-", "y"],
    ["+", "z"],
  ].map(([sign, text]) => ({ sign, text }));
  expect(parsePatch(PLAIN)).toEqual([
    { kind: "add", path: "new", content: "one\n\ntwo\n" },
    { kind: "update", path: "a b", hunks: [{ anchors: [], lines, atEnd: false }] },
    { kind: "delete", path: "old" },
  ]);
});

test.each([
  ["CRLF", PLAIN.replaceAll("\n", "\r\n")],
  ["a BOM and blank lines around", `\uFEFF\n\n${PLAIN}\n\n`],
  ["a here-document", `apply_patch <<'EOF'\n${PLAIN}\nEOF\n`],
  ["a code fence", `\`\`\`diff\n${PLAIN}\n\`\`\``],
  ["indented as a whole", PLAIN.replace(/^/gm, "    ")],
  ["only its first line indented", `  ${PLAIN}`],
  ["no first line", PLAIN.replace("*** Begin Patch\n", "")],
  ["the end twice", `${PLAIN}\n*** End Patch`],
  ["two patches", PLAIN.replace("*** Update", "*** End Patch\n*** Begin Patch\n*** Update")],
  ["blank lines without their sign", PLAIN.replace(/^[+ ]$/gm, "")],
  ["blank lines between files", PLAIN.replace(/^(?=\*\*\* [UDE])/gm, "\n")],
  ["no @@", PLAIN.replace("@@\n", "")],
  ["a unified diff's file header", PLAIN.replace("@@", "--- a/f\n+++ b/f\n@@")],
  ["a quoted path and trailing spaces", PLAIN.replace("a b", '"a b"  ').replace("End Patch", "End Patch ")],
])("the same patch is understood with %s", (_, variant) => {
  expect(parsePatch(variant)).toEqual(parsePatch(PLAIN));
});

test.each([
  ["", "names no file"],
  [PLAIN.replace("*** End Patch", ""), 'does not end with "*** End Patch"'],
  ["--- a/f\n+++ b/f\n@@ -1 +1 @@\n-a\n+b", 'Line 1 of the patch, "--- a/f": expected'],
  [wrap("*** Add File: f\nplain"), 'Line 3 of the patch, "plain": each line of a new file starts with "+"'],
  [wrap("*** Update File: f\n@@\nplain\n+x"), "starts with a space"],
  [wrap("*** Update File: f\n@@\n context"), "no line under it"],
  [wrap("*** Delete File: "), "the path is not usable"],
  [wrap("*** Delete File: a\0b"), "NUL"],
  [wrap("*** Delete File: f\n".repeat(501)), "over 500 files"],
])("a malformed patch is refused (%#)", (patch, message) => {
  expect(() => parsePatch(patch)).toThrow(message);
});

const TWINS = "class A\n  def f\n    x\nclass B\n  def f\n    x\n";

test.each([
  ["an anchor", TWINS, "@@ class B\n-    x\n+    y", TWINS.replace(/x\n$/, "y\n")],
  ["stacked anchors", TWINS, "@@ class B\n@@ def f\n-    x\n+    y", TWINS.replace(/x\n$/, "y\n")],
  ["an anchor repeated as context", TWINS, "@@ class A\n class A\n+  z", TWINS.replace("A\n", "A\n  z\n")],
  ["one anchor for two hunks", "f\nx\nm\nx\n", "@@ f\n-x\n+1\n@@ f\n-x\n+2", "f\n1\nm\n2\n"],
  ["an anchor that is not there", "a\nb\n", "@@ nowhere\n-b\n+c", "a\nc\n"],
  ["a line number", TWINS, "@@ -6,1 +6,1 @@\n-    x\n+    y", TWINS.replace(/x\n$/, "y\n")],
  ["End of File", "x\ny\nx\n", "@@\n-x\n+z\n*** End of File", "x\ny\nz\n"],
  ["as many hunks as places", "x\ny\nx\n", "@@\n-x\n+1\n@@\n-x\n+2", "1\ny\n2\n"],
  ["hunks out of order", "a\nb\nc\n", "@@\n-c\n+C\n@@\n-a\n+A", "A\nb\nC\n"],
  ["hunks that share context", "a\nb\nc\n", "@@\n-a\n+A\n b\n@@\n b\n-c\n+C", "A\nb\nC\n"],
  ["only additions", "a\nb\n", "@@ a\n+x\n@@\n+y", "a\nx\nb\ny\n"],
  ["an empty file", "", "@@\n+x", "x\n"],
  ["context with other whitespace", "\ta  \r\nb\r\n", "@@\n a\n-b\n+c", "\ta  \r\nc\r\n"],
  ["context with plain quotes", "\xe2\x80\x9ca\xe2\x80\x9d\nb\n", '@@\n "a"\n-b', "\xe2\x80\x9ca\xe2\x80\x9d\n"],
  ["no final newline", "a\r\nb", "@@\n b\n+c", "a\r\nb\r\nc"],
  ["a BOM and Latin-1", "\xef\xbb\xbf\xe9=1\n", "@@\n-\uFFFD=1\n+\uFFFD=2", "\xef\xbb\xbf\xe9=2\n"],
  [
    "text that looks like a marker",
    "*** End Patch\n",
    "@@\n *** End Patch\n+*** Add File: x",
    "*** End Patch\n*** Add File: x\n",
  ],
])("hunks apply with %s", (_, file, hunks, expected) => {
  expect(patched(file, hunks)).toBe(expected);
});

test.each([
  [TWINS, "@@\n-    x\n+    y", "Hunk 1 of f matches in more than one place (lines 3 and 6)"],
  ["one\ntwo three\n", "@@\n one\n-two four\n+x", "2\ttwo three"],
  ["a\nb\n", "@@\n-a\n+x\n@@\n-a\n+y", "another hunk changes too"],
  ["a\n", "@@ nowhere\n+x", "does not match"],
])("a hunk that cannot be placed says why (%#)", (file, hunks, message) => {
  expect(() => patched(file, hunks)).toThrow(message);
});

test("the diff of two files turns one into the other, in either line ending", () => {
  const lines = fc.array(fc.constantFrom("a", "b", "", "  c", "-d", "+e", "@@", "*** End of File"), { maxLength: 25 });
  const join = (list, ending) => list.map((line) => line + ending).join("");
  return fc.assert(
    fc.property(lines, lines, fc.constantFrom("\n", "\r\n"), (before, after, ending) => {
      const diff = differ.createPatch(join(before, "\n"), join(after, "\n"));
      fc.pre(diff !== "" && before.length > 0);
      expect(patched(join(before, ending), diff)).toBe(join(after, ending));
    }),
    { seed: 3, numRuns: 1000 },
  );
});

test("without line numbers, a diff of distinct lines still applies", () => {
  const all = Array.from({ length: 40 }, (_, index) => `line ${index}\n`);
  const file = fc.subarray(all, { minLength: 1 }).map((lines) => lines.join(""));
  return fc.assert(
    fc.property(file, file, (before, after) => {
      fc.pre(before !== after);
      expect(patched(before, differ.createPatch(before, after).replace(/^@@.*/gm, "@@"))).toBe(after);
    }),
    { seed: 4, numRuns: 500 },
  );
});

test("any jumble of a patch's lines is either read or refused in words", () => {
  const line = fc.constantFrom(...PLAIN.split("\n"), "*** Move to: c", "*** End of File", "@@ x", "", "junk");
  return fc.assert(
    fc.property(fc.array(line, { maxLength: 12 }), (lines) => {
      try {
        expect(parsePatch(wrap(lines.join("\n"))).length).toBeGreaterThan(0);
      } catch (error) {
        expect(error.message).toMatch(/^(Line \d+ of the|The) patch/);
      }
    }),
    { seed: 5, numRuns: 1000 },
  );
});

test("in a file whose lines are all alike, a patch is placed or refused without comparing each line with all", () => {
  const alike = "x\n".repeat(200_000);
  expect(patched(alike, `${"@@ x\n".repeat(199_999)}+y`)).toEndWith("x\ny\nx\n");
  expect(() => patched(`${alike}z\n`, "@@ nowhere\n z\n+y\n".repeat(2_000))).toThrow("too long to place");
  expect(() => patched(`${alike}z\n`.repeat(2), `${" x\n".repeat(200_001)}+y`)).toThrow("too long to place");
});
