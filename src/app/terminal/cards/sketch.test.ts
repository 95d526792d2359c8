import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { projectSketch } from "./sketch.ts";

const draw = (lines, viewport = 0) => projectSketch(lines.join("\n"), viewport).map(({ text }) => text.trimEnd());

/** Each example is the sketch and, right of the `»`, how it is drawn. With no `»` it stays as written. */
const EXAMPLES = {
  "a frame with a title": `
+--- Inbox ---+ » ┌─── Inbox ───┐
| a + b | c   | » │ a + b | c   │
+-------------+ » └─────────────┘`,
  "titles with signs of their own": `
+- C++ e-mail --json ---- a|b -+ » ┌─ C++ e-mail --json ──── a|b ─┐
| - item   --flag    1-2       | » │ - item   --flag    1-2       │
+ 3 of 4 ----------------------+ » └ 3 of 4 ──────────────────────┘`,
  "a table with tees, a crossing and a cell that spans": `
+---+---+ » ┌───┬───┐
| a | b | » │ a │ b │
+---+---+ » ├───┼───┤
| c | d | » │ c │ d │
+---+---+ » ├───┴───┤
| e     | » │ e     │
+---+---+ » └───────┘`,
  "a sidebar beside two panes": `
+---+-----+ » ┌───┬─────┐
| a | b   | » │ a │ b   │
|   +-----+ » │   ├─────┤
|   | c   | » │   │ c   │
+---+-----+ » └───┴─────┘`,
  "lines that meet without a plus": `
+-------+ » ┌───┬───┐
| a | b | » │ a │ b │
|-------| » ├───┼───┤
| c | d | » │ c │ d │
+-------+ » └───┴───┘`,
  "a nested table and frame keep their size": `
+------------------+ » ┌──────────────────┐
| +-+-+  +---+     | » │ ┌─┬─┐  ┌───┐     │
| |a|b|  | c |     | » │ │a│b│  │ c │     │
| +-+-+  +---+     | » │ └─┴─┘  └───┘     │
+------------------+ » └──────────────────┘`,
  "boxes above one another stay apart": `
+---+ » ┌───┐
| a | » │ a │
+---+ » └───┘
  |   »   |
+---+ » ┌───┐
| b | » │ b │
+---+ » └───┘
+---+ » ┌───┐
| c | » │ c │
+---+ » └───┘`,
  "tables with no frame": `
a  | b      » a  │ b
---+---     » ───┼───
1  | 2      » 1  │ 2
            »
| a  | b  | » │ a  │ b  │
|----|----| » ├────┼────┤
| 1  | 2  | » │ 1  │ 2  │`,
  "sides out of place move, and missing ones are added": `
+-------+   » ┌───────┐
| a    |    » │ a     │
| b    |    » │ b     │
| c       | » │ c     │
 | d    |   » │  d    │
| e         » │ e     │
            » │       │
+-------+   » └───────┘`,
  "a missing side does not take an inner line": `
+---+-----------+ » ┌───┬───────────┐
| a |             » │ a │           │
| b  | +---+      » │ b │  ┌───┐    │
| c |  | x |      » │ c │  │ x │    │
| d |  +---+    | » │ d │  └───┘    │
+---+-----------+ » └───┴───────────┘`,
  "a plus sign above a side does not hold it": `
+-------+ » ┌───────┐
| c++   | » │ c++   │
| c |     » │ c     │
+-------+ » └───────┘`,
  "a row that conflicts stays as written": `
+-------+       » ┌───────┐
| too long |    » | too long |
| a few  more | » | a few  more |
| fits  |       » │ fits  │
+-------+       » └───────┘`,
  "a frame whose rules disagree": `
+-----+
| a   |
+-------+`,
  "a table with no bottom": `
+---+---+
| a | b |`,
  "prose, arithmetic and pipes": `
a + b | c
x - y | z --force
1+-2 +--+ c++ |--|
- item -> next`,
};

test.each(Object.entries(EXAMPLES))("%s", (_, example) => {
  const rows = example.slice(1).split("\n");
  const written = rows.map((row) => row.split("»")[0]);
  expect(draw(written)).toEqual(rows.map((row) => row.split(/» ?/).at(-1)));
});

test("a row of hyphens alone stretches to the wider of viewport and sketch", () => {
  const sketch = "a heading\n ---\n- b";
  expect(projectSketch(sketch, 4)[1]).toEqual({ text: "─".repeat(9), isSeparator: true });
  expect(projectSketch(sketch, 12)).toEqual([
    { text: "a heading   ", isSeparator: false },
    { text: "─".repeat(12), isSeparator: true },
    { text: "- b         ", isSeparator: false },
  ]);
});

const small = (min, max) => fc.integer({ min, max });

/** A whole table, with a letter in each cell. */
const table = fc
  .tuple(fc.array(small(2, 8), { minLength: 1, maxLength: 4 }), fc.array(small(1, 3), { minLength: 1, maxLength: 4 }))
  .map(([widths, heights]) => {
    const rule = `+${widths.map((width) => "-".repeat(width)).join("+")}+`;
    const row = `|${widths.map((width) => "x".padEnd(width)).join("|")}|`;
    return [rule, ...heights.flatMap((height) => [...Array(height).fill(row), rule])];
  });

const piece = fc.constantFrom("+", "-", "|", " ", "  ", "---", "+--", "--+", "a", "b c", "", "=");
const noise = fc.array(
  fc.array(piece, { maxLength: 16 }).map((pieces) => pieces.join("")),
  { minLength: 1, maxLength: 24 },
);
const damagedTable = fc
  .tuple(table, fc.array(fc.tuple(fc.nat(), fc.nat(), small(0, 2), piece)))
  .map(([rows, edits]) => {
    const lines = [...rows];
    for (const [y, x, cut, insert] of edits) {
      const line = lines[y % lines.length];
      const at = x % (line.length + 1);
      lines[y % lines.length] = line.slice(0, at) + insert + line.slice(at + cut);
    }
    return lines;
  });

test("the projection changes no character but structure", async () => {
  const mayBecome = { "+": /[+─│┌┐└┘├┤┬┴┼]/, "-": /[-─┌┐└┘├┤┬┴┼]/, "|": /[| │┌┐└┘├┤┬┴┼]/, " ": /[ |│┌┐└┘├┤┬┴┼]/ };
  const property = fc.property(fc.oneof(noise, damagedTable), small(0, 100), (lines, viewport) => {
    const rows = projectSketch(`${lines.join("\n")}\n`, viewport);
    const width = Math.max(viewport, ...lines.map((line) => line.trimEnd().length));
    expect(rows.map(({ text }) => text.length)).toEqual(lines.map(() => width));
    for (const [y, { text, isSeparator }] of rows.entries()) {
      if (isSeparator) expect(lines[y].trim()).toMatch(/^-+$/);
      const wrong = [...text].filter((drawn, x) => {
        const written = lines[y][x] ?? " ";
        return drawn !== written && !mayBecome[written]?.test(drawn);
      });
      if (!isSeparator) expect(wrong).toEqual([]);
    }
  });
  await fc.assert(property, { seed: 1, numRuns: 1000 });
});

/** Words that have the signs of structure in them, or are nothing else. */
const word = fc.constantFrom("a", "+", "|", "-", "x-y", "--flag", "c++", "||", "->", "1+2");

test("inside a frame, signs in text are neither drawn nor moved, wherever the sides were written", async () => {
  const phrase = fc.array(word, { maxLength: 6 }).map((words) => ["so", ...words, "on"].join(" "));
  const rows = fc.array(fc.tuple(phrase, fc.constantFrom("|", "|", " "), fc.option(small(1, 60))), { minLength: 1 });
  const property = fc.property(rows, (rows) => {
    const rule = (left, line, right) => left + line.repeat(52) + right;
    const written = rows.map(([text, left, gap]) => `${left} ${text}${gap ? "|".padStart(gap + 1) : ""}`);
    // Pipes above one another may be meant as a line.
    const linesUp = ([text], y) =>
      [...text.matchAll(/\|/g)].some(({ index }) => [y - 1, y + 1].some((near) => written[near]?.[index + 2] === "|"));
    fc.pre(!rows.some(linesUp));
    expect(draw([rule("+", "-", "+"), ...written, rule("+", "-", "+")])).toEqual([
      rule("┌", "─", "┐"),
      ...rows.map(([text]) => `│ ${text.padEnd(51)}│`),
      rule("└", "─", "┘"),
    ]);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("a table is drawn whole, and the same when a right side is missing or out of place", async () => {
  const property = fc.property(table, fc.nat(), fc.constantFrom("", "|", "  |", "    |"), (lines, pick, ending) => {
    const whole = draw(lines);
    expect(whole.join("")).not.toMatch(/[-+|]/);
    const y = pick % lines.length;
    fc.pre(lines[y].endsWith("|"));
    expect(draw(lines.with(y, lines[y].slice(0, -2) + ending))).toEqual(whole);
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});

test("text with no rule is untouched", async () => {
  const prose = fc.array(
    fc.array(word, { maxLength: 10 }).map((words) => ["so", ...words].join(" ")),
    { minLength: 1 },
  );
  await fc.assert(
    fc.property(prose, (lines) => void expect(draw(lines)).toEqual(lines)),
    { seed: 1, numRuns: 300 },
  );
});
