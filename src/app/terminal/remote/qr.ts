import { encode } from "uqr";

/** Black on white, whatever the theme, the palette or NO_COLOR: not every camera reads an inverted code. */
const colorOf = (isDark: boolean | undefined) => (isDark ? 16 : 231);

/** The standard asks for four modules of margin. Cameras manage with less. */
const MARGINS = [4, 3, 2, 1];

/** The code with the widest margin that fits, two modules to a cell. Undefined if none does. */
export function qrLines(text: string, columns: number, rows: number): string[] | undefined {
  const { size, data } = encode(text, { border: 0 });
  const margin = MARGINS.find((margin) => size + 2 * margin <= Math.min(columns, 2 * rows));
  if (margin === undefined) return undefined;
  const side = size + 2 * margin;
  const at = (x: number, y: number) => colorOf(data[y - margin]?.[x - margin]);
  // The upper half is the background, which also fills any gap that a terminal leaves between its lines.
  const cell = (upper: number, lower: number) => `\x1b[48;5;${upper};38;5;${lower}m${upper === lower ? " " : "▄"}`;
  return Array.from({ length: Math.ceil(side / 2) }, (_, row) => {
    const cells = Array.from({ length: side }, (_, x) => cell(at(x, 2 * row), at(x, 2 * row + 1)));
    return `${cells.join("")}\x1b[0m`;
  });
}
