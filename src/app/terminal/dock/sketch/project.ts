/** Draws an ASCII sketch with connected lines. It is for display only, and no character of text changes or moves. */
import { findFrames, rowsInside } from "./frames.ts";
import { keyOf, toGrid } from "./grid.ts";
import { mendSides } from "./mend.ts";
import { cornerRules, tableRules } from "./rules.ts";
import { structureOf } from "./strokes.ts";

/** Indexed by a cell's arms: up 1, down 2, left 4, right 8. */
const GLYPHS = " │││─┘┐┤─└┌├─┴┬┼";

export interface SketchRow {
  text: string;
  /** A row of hyphens alone, which joins the border of whatever shows it. */
  isSeparator: boolean;
}

/** Every row is as wide as the wider of the sketch and the viewport. */
export function projectSketch(sketch: string, viewport = 0): SketchRow[] {
  const written = toGrid(sketch);
  const rules = cornerRules(written);
  const frames = findFrames(written, rules);
  const { grid, conflicts } = mendSides(written, frames);
  const arms = structureOf(grid, [...rules, ...tableRules(grid)], frames);
  const framedRows = new Set(frames.flatMap(rowsInside));

  return written.map((row, y) => {
    const width = Math.max(row.length, viewport);
    const isSeparator = /^ *--+ *$/.test(row.join("")) && !framedRows.has(y);
    if (isSeparator) return { text: "─".repeat(width), isSeparator };
    const drawn = conflicts.has(y) ? row : (grid[y] ?? row).map((char, x) => glyph(char, arms.get(keyOf({ x, y }))));
    return { text: drawn.join("").padEnd(width), isSeparator };
  });
}

/** A pipe that crosses a rule and joins nothing above or below stays a pipe. */
function glyph(char: string, arms = 0): string {
  const drawn = GLYPHS.charAt(arms);
  return arms === 0 || (char === "|" && drawn === "─") ? char : drawn;
}
