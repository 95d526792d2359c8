import { expect, test } from "bun:test";
import * as fc from "fast-check";
import { choiceCells, measureColumns } from "../../app/terminal/cards/question-card.ts";
import { wrapExactly } from "./wrap.ts";

const FAMILY = "👨‍👩‍👧‍👦";
const text = fc
  .array(fc.constantFrom("a", "word", " ", "   ", "日本", FAMILY, "&&"), { size: "medium" })
  .map((it) => it.join(""));

test("an action is wrapped with nothing added, dropped or too wide", async () => {
  const property = fc.property(text, fc.integer({ min: 2, max: 60 }), (line, width) => {
    const rows = wrapExactly(line, width);
    expect(rows.join("")).toBe(line);
    expect(rows.filter((row) => Bun.stringWidth(row) > width)).toEqual([]);
    expect(rows.join("\n").split(FAMILY)).toHaveLength(line.split(FAMILY).length);
  });
  await fc.assert(property, { seed: 1, numRuns: 500 });
});

test("a command breaks before a space, which stays in sight", () => {
  expect(wrapExactly("make test && rm -r out", 11)).toEqual(["make test", " && rm -r", " out"]);
});

test("a choice's text stays whole and within its cells", async () => {
  const property = fc.property(text, text, fc.integer({ min: 20, max: 200 }), (label, description, width) => {
    const columns = measureColumns(width);
    const rows = choiceCells({ label, description }, width);
    expect(rows.filter((row) => Bun.stringWidth(row.label) !== columns.label)).toEqual([]);
    expect(rows.filter((row) => Bun.stringWidth(row.description) > columns.description)).toEqual([]);
    const letters = (cell) => rows.map((row) => row[cell].replaceAll(" ", "")).join("");
    expect([letters("label"), letters("description")]).toEqual(
      [label, description].map((it) => it.replaceAll(" ", "")),
    );
  });
  await fc.assert(property, { seed: 1, numRuns: 300 });
});
