import { expect, test } from "bun:test";
import { diffLines } from "./diff.ts";
import { highlightRows } from "./highlight.ts";
import { theme } from "./theme.ts";

test("a wrapped string or comment keeps its colour, and no character is lost", () => {
  const code = 'say("one for all, and all for one"); // 日本 🙂 if it is new';
  const rows = ['say("one for all,', ' and all for one"); // 日本', " 🙂 if it is new"];
  const painted = highlightRows(rows, "ts");
  expect(painted.map((row) => Bun.stripANSI(row))).toEqual(rows);
  expect(painted[1]).toStartWith(theme.green(' and all for one"'));
  expect(painted[2]).toBe(theme.muted(" 🙂 if it is new"));
  expect(highlightRows(Array(50).fill("return 1; "), "ts")[49]).toContain(theme.purple("return"));

  const drawn = diffLines(`@@ -0,0 +1 @@\n+${code}\n`, 24, (rows) => highlightRows(rows, "ts"));
  expect(drawn.length).toBeGreaterThan(2);
  expect(drawn.join("")).not.toContain(theme.purple("for"));
});
