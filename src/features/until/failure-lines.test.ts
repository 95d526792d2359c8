import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { FailureLines } from "./failure-lines.ts";

function restored(pieces, output = "") {
  const failures = new FailureLines();
  for (const piece of pieces) failures.push(piece);
  return failures.prependMissing(output);
}

test.each([
  "    not ok 7 - joins words",
  "--- FAIL: TestParse (0.00s)",
  "FAIL src/parse.test.ts",
  "  ✕ parses a week (3 ms)",
  "(fail) parses a week [0.31ms]",
  "test tests::counts_characters ... FAILED\r",
  "tests/test_a.py::test_sum FAILED                  [ 50%]",
  "test_sum (tests.Sum.test_sum) ... ERROR",
  "error[E0308]: mismatched types",
  "src/a.ts(1,7): error TS2322: Type 'string' is not assignable to type 'number'.",
  "sum.c:3:1: error: expected ';'",
])("%j names a failure", (line) => expect(restored([`ok\n${line}\n`])).toContain(`\n2: ${line.trim()}]`));

test("passes, long lines and failures that are shown already add nothing", () => {
  const passes = "ok 3 - FAIL is a word\n--- PASS: TestError\ntest error::parse ... ok\n# fail 0\n";
  expect(restored([passes, `not ok ${"x".repeat(400)}\n`, "  not ok 1\n"], "  not ok 1")).toBe("  not ok 1");
});

test("errors that passing tests name or log do not hide a failure", () => {
  const noise = Array.from({ length: 300 }, (_, n) => `ok ${n} - reports error: ${n}\nerror: refused ${n}\n`);
  expect(
    restored([...noise, "not ok 301\n"])
      .split("\n")
      .slice(1, 3),
  ).toEqual(["601: not ok 301", "2: error: refused 0"]);
});

test("the result does not depend on how the output arrives", () => {
  const piece = fc.constantFrom("\n", "not ", "ok", " FAILED", "x".repeat(150));
  const isSame = (pieces: string[]) => restored(pieces) === restored([pieces.join("")]);
  fc.assert(fc.property(fc.array(piece, { maxLength: 40, size: "max" }), isSame), { seed: 1, numRuns: 1_000 });
});
