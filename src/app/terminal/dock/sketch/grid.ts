/** A sketch is printable ASCII, so one character is one cell. */
export type Grid = string[][];

export interface Cell {
  x: number;
  y: number;
}

export function toGrid(sketch: string): Grid {
  const lines = sketch.replace(/\n$/, "").split("\n");
  const width = Math.max(...lines.map((line) => line.trimEnd().length));
  return lines.map((line) => [...line.trimEnd().padEnd(width)]);
}

/** Beyond the edge there is nothing, which is not the same as a blank. */
export const at = (grid: Grid, x: number, y: number) => grid[y]?.[x] ?? "";

export const keyOf = ({ x, y }: Cell) => `${x},${y}`;

/** Both ends included. Empty when `to` is less than `from`. */
export const range = (from: number, to: number) => Array.from({ length: to - from + 1 }, (_, index) => from + index);
