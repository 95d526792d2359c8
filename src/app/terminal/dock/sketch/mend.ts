/** Models miscount columns. This puts the sides of matched frames where their corners say, touching only blanks. */
import { type Frame, rowsInside } from "./frames.ts";
import { at, type Grid, keyOf } from "./grid.ts";
import { isOnRule } from "./rules.ts";

type Direction = 1 | -1;

/** `conflicts` are the rows where text is in the way of a side. */
export function mendSides(written: Grid, frames: Frame[]): { grid: Grid; conflicts: Set<number> } {
  const grid = written.map((row) => [...row]);
  const conflicts = new Set<number>();
  const claimed = new Set(
    frames.flatMap((frame) =>
      rowsInside(frame).flatMap((y) => [frame.left, ...frame.dividers, frame.right].map((x) => keyOf({ x, y }))),
    ),
  );

  for (const frame of frames) {
    for (const y of rowsInside(frame)) {
      const row = grid[y] ?? [];
      const isStrayFrom = (column: number) => (x: number) =>
        row[x] === "|" && !claimed.has(keyOf({ x, y })) && !isOwnLine(written, frame, column, x, y);
      const hasLeft = placeSide(row, frame.left, -1, isStrayFrom(frame.left));
      const hasRight = placeSide(row, frame.right, 1, isStrayFrom(frame.right));
      if (!hasLeft || !hasRight) conflicts.add(y);
      // A divider is never added: a cell may span two columns on purpose.
      for (const column of frame.dividers) pullIn(row, column, isStrayFrom(column));
    }
  }
  return { grid, conflicts };
}

function placeSide(row: string[], column: number, outward: Direction, isStray: (x: number) => boolean): boolean {
  if (row[column] !== " ") return row[column] === "|" || row[column] === "+";
  if (pullIn(row, column, isStray)) return true;
  if (textRunsOver(row, column, outward, isStray)) return false;
  row[column] = "|";
  return true;
}

/** Moves the nearest stray pipe that has only blanks between it and the column. */
function pullIn(row: string[], column: number, isStray: (x: number) => boolean): boolean {
  if (row[column] !== " ") return false;
  const before = row.findLastIndex((char, x) => x < column && char !== " ");
  const after = row.findIndex((char, x) => x > column && char !== " ");
  const [nearest] = [before, after].filter(isStray).sort((a, b) => Math.abs(a - column) - Math.abs(b - column));
  if (nearest === undefined) return false;
  row[nearest] = " ";
  row[column] = "|";
  return true;
}

/** Whether the blank at this column is only a space between the words of a row that is too long. */
function textRunsOver(row: string[], column: number, outward: Direction, isStray: (x: number) => boolean): boolean {
  if (/[^ |]/.test(row[column + outward] ?? " ")) return true;
  let x = column;
  while (row[x] !== undefined && row[x] !== "|") x += outward;
  return isStray(x);
}

/** A pipe is no stray if the line that it is part of also passes rows that have their side in place. */
function isOwnLine(grid: Grid, frame: Frame, column: number, x: number, y: number): boolean {
  const goesOn = (row: number) => at(grid, x, row) === "|" || isOnRule(grid, x, row);
  return [-1, 1].some((step) => {
    for (let row = y + step; row > frame.top && row < frame.bottom && goesOn(row); row += step) {
      if (/[+|]/.test(at(grid, column, row))) return true;
    }
    return false;
  });
}
