/** One choice's sketch in a border. It is never wrapped: what does not fit is reached by panning. */

import { type CardRow, Viewport, wholeRow } from "../../../ui/terminal/card.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { projectSketch, type SketchRow } from "./sketch.ts";

export const BORDER_ROWS = 2;
/** A border and a blank on each side. */
const BORDER_COLUMNS = 4;
const COLUMNS_A_STEP = 8;

export const heightOf = (sketch: string | undefined) =>
  sketch ? sketch.replace(/\n$/, "").split("\n").length + BORDER_ROWS : 0;

export class Preview {
  readonly #across = new Viewport();
  readonly #down = new Viewport();
  #drawn: { sketch: string; width: number; rows: SketchRow[] } | undefined;

  get overflows() {
    return this.#across.overflows || this.#down.overflows;
  }

  /** The view stays where it was panned to, so that the same corner of two alternatives can be compared. */
  draw(sketch: string, outerWidth: number, height: number): CardRow[] {
    const width = Math.max(1, outerWidth - BORDER_COLUMNS);
    if (this.#drawn?.sketch !== sketch || this.#drawn.width !== width)
      this.#drawn = { sketch, width, rows: projectSketch(sketch, width) };
    const { rows } = this.#drawn;
    const [across, down] = [this.#across, this.#down];
    across.resize(rows[0]?.text.length ?? 0, width);
    down.resize(rows.length, Math.max(1, height - BORDER_ROWS));

    const middle = Math.floor(down.size / 2);
    const inside = rows.slice(down.offset, down.end).map(({ text, isSeparator }, index) => {
      const left = edge(isSeparator ? "├" : "│", "◂", index === middle && across.offset > 0);
      const right = edge(isSeparator ? "┤" : "│", "▸", index === middle && across.end < across.length);
      const shown = text.slice(across.offset, across.end);
      return left + (isSeparator ? theme.faint(`─${shown}─`) : ` ${shown} `) + right;
    });
    const rule = (left: string, middle: string, right: string) => {
      const before = Math.floor((width + 1) / 2);
      return theme.faint(left + "─".repeat(before)) + middle + theme.faint("─".repeat(width + 1 - before) + right);
    };
    const targets = [wholeRow({ wheel: (lines, sideways) => (sideways ? across : down).move(lines) })];
    return [
      rule("╭", edge("─", "▴", down.offset > 0), "╮"),
      ...inside,
      rule("╰", edge("─", "▾", down.end < down.length), "╯"),
    ].map((text) => ({ text, targets }));
  }

  panByKey(key: string): boolean {
    const step = Math.min(COLUMNS_A_STEP, this.#across.size);
    if (key === "shift+left" || key === "shift+right") this.#across.move(key === "shift+left" ? -step : step);
    else if (key === "shift+up" || key === "shift+down") this.#down.move(key === "shift+up" ? -1 : 1);
    else return false;
    return true;
  }
}

/** A piece of the border, or an arrow where there is more beyond it. */
const edge = (line: string, arrow: string, hasMore: boolean) => (hasMore ? theme.blue(arrow) : theme.faint(line));
