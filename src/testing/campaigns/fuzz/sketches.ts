import assert from "node:assert/strict";
import { projectSketch } from "../../../app/terminal/cards/sketch.ts";
import { sketchProblem } from "../../../protocol/questions.ts";
import { attempt, fuzzText } from "./mutate.ts";

const full = (...rows: string[]) => Array.from({ length: 24 }, (_, y) => rows[y % rows.length]).join("\n");

const EXAMPLES = [
  "+--- Inbox ---+\n| a + b | c   |\n+-------------+",
  "+---+-----+\n| a | b   |\n|   +-----+\n|   | c   |\n+---+-----+",
  "+------------------+\n| +-+-+  +---+     |\n| |a|b|  | c |    |\n| +-+-+  +---+\n+------------------+",
  "a  | b\n---+---\n1  | 2\n-------",
  // The most joints that fit, matched and unmatched.
  full(`${"+-".repeat(38)}+`, `${"| ".repeat(38)}|`),
  full(`${"+-".repeat(38)}+`, ` ${"+-".repeat(38)}+`),
];

const WORDS = [..."+-| =a", "--+", "+--", "| |", "   ", "+---+\n"];

const withoutStructure = (row: string) => row.replace(/[-+|─│┌┐└┘├┤┬┴┼]/g, " ").trimEnd();

export const fuzzSketch = fuzzText(EXAMPLES, WORDS, 4_000_000, (sketch) => {
  const isValid = /^[ -~]{0,80}(\n[ -~]{0,80}){0,23}$/.test(sketch) && sketch.trim() !== "";
  assert.equal(attempt(() => sketchProblem(sketch)) === undefined, isValid);
  if (!isValid) return "refused";
  const rows = attempt(() => projectSketch(sketch))?.map(({ text }) => text) ?? [];
  assert.equal(new Set(rows.map(({ length }) => length)).size, 1, "the rows differ in width");
  const textOf = (lines: string[]) => lines.map(withoutStructure).join("\n").trimEnd();
  assert.equal(textOf(rows), textOf(sketch.split("\n")), "text was changed or moved");
  return "drawn";
});
