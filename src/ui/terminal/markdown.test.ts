import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { Markdown } from "./markdown.ts";

const bare = (text, width) => new Markdown().lines(text, width).map((line) => Bun.stripANSI(line).trimEnd());

const PIECES = [
  "word ",
  "漢字",
  "👩‍💻",
  "\n",
  "\n\n",
  "# ",
  "- ",
  "1. ",
  "> ",
  "**",
  "`",
  "```ts\n",
  "\n```\n",
  "|a|b|\n|-|-|\n",
  "|",
  "[a](b)",
  "&#27;[5m",
  "&#155;",
  "&#9;",
  "<b>",
  "    ",
];
const documents = fc.array(fc.constantFrom(...PIECES), { maxLength: 30, size: "max" }).map((pieces) => pieces.join(""));

test("a name between double underscores keeps them", () => {
  expect(bare("- In gen/__init__.py, __set_name__ and `__eq__` are **not** __two words__", 80)).toEqual([
    expect.stringContaining(" In gen/__init__.py, __set_name__ and __eq__ are not two words"),
  ]);
});

test("lists hang, code keeps its indent, links say where they lead, and tags stay text", () => {
  const text =
    "9. one two three four\n   - [x] done\n10. [site](http://a.b) <br>\n\n```\nif a:\n    call(one, two, three)\n```";
  expect(bare(text, 22)).toEqual([
    " 9. one two three four",
    "    ✓ done",
    "10. site (http://a.b)",
    "    <br>",
    "",
    " if a:",
    "     call(one, two,",
    "     three)",
  ]);
});

test("a table aligns and wraps its cells, and becomes a list where it cannot fit", () => {
  const table = "| Name | Count |\n|-|-:|\n| a rather long name | 7 |";
  expect(bare(table, 20)).toEqual([
    "Name           Count",
    "────────────   ─────",
    "a rather           7",
    "long name",
  ]);
  expect(bare(table, 14)).toEqual(["Name: a rather", "long name", "Count: 7"]);
});

test("nesting with no end is shown as it was written", () => {
  expect(bare(`${">".repeat(5000)}a`, 100).join("")).toBe(`${">".repeat(5000)}a`);
});

test("every line fits, and holds no control character but our own styles", async () => {
  await fc.assert(
    fc.property(documents, fc.integer({ min: 60, max: 100 }), (text, width) => {
      for (const line of new Markdown().lines(text, width)) {
        expect(Bun.stringWidth(line)).toBeLessThanOrEqual(width);
        expect(line).not.toContain("\x1b[5m");
        expect(line.replace(/\p{Cc}\[[\d;]+m/gu, "")).not.toMatch(/\p{Cc}/u);
      }
    }),
    { seed: 6, numRuns: 300 },
  );
});

test("text that streamed in looks as if it had come whole", async () => {
  await fc.assert(
    fc.property(documents, (text) => {
      const streamed = new Markdown();
      for (let end = 0; end < text.length; end += 7) streamed.lines(text.slice(0, end), 40);
      expect(streamed.lines(text, 40)).toEqual(new Markdown().lines(text, 40));
    }),
    { seed: 6, numRuns: 60 },
  );
});
