/** Fitting text into cells by its width on the screen. */
import { clean } from "./lines.ts";
import { wrapTextWithAnsi } from "./tui.ts";

/** Prose from a model, wrapped at its spaces. */
export const wrapProse = (text: string, width: number) => wrapTextWithAnsi(clean(text), Math.max(2, width));

const graphemes = new Intl.Segmenter();

/**
 * One line cut into rows with nothing added or dropped. A row ends before a space if one is near, so that the space
 * is seen at the start of the next. `Bun.wrapAnsi` would split joined emoji.
 */
export function wrapExactly(line: string, width: number): string[] {
  if (Bun.stringWidth(line) <= width) return [line];
  const rows: string[] = [];
  let row: string[] = [];
  let used = 0;
  const cells = /^[ -~]*$/.test(line) ? line : Array.from(graphemes.segment(line), ({ segment }) => segment);
  for (const cell of cells) {
    row.push(cell);
    used += Bun.stringWidth(cell);
    if (used <= width || row.length === 1) continue;
    const space = row.findLastIndex((cell, at) => cell === " " && row[at - 1] !== " ");
    const carried = row.splice(
      space > row.length / 2 && Bun.stringWidth(row.slice(space).join("")) <= width ? space : -1,
    );
    rows.push(row.join(""));
    row = carried;
    used = Bun.stringWidth(row.join(""));
  }
  return [...rows, row.join("")];
}

/** As many of the pieces as fit, from the first, which is always there. */
export function joinFitting(pieces: string[], separator: string, width: number): string {
  const fitting = pieces.findLastIndex(
    (_, index) => Bun.stringWidth(pieces.slice(0, index + 1).join(separator)) <= width,
  );
  return pieces.slice(0, Math.max(1, fitting + 1)).join(separator);
}
