import { pad } from "../lines.ts";
import { theme } from "../theme.ts";
import { type Row, wholeRow } from "./card.ts";
import type { Viewport } from "./viewport.ts";

/** What a scrolling body leaves free at its right, for the bar. */
export const BAR_WIDTH = 2;

/** The rows that are in view, beside a bar if there are more. The bar touches an end only when the view does. */
export function scrolled(rows: readonly Row[], view: Viewport, width: number): Row[] {
  const thumb = Math.max(1, Math.floor(view.size ** 2 / view.length));
  const travel = view.size - thumb;
  const progress = view.offset / (view.length - view.size);
  const start = progress === 1 ? travel : Math.ceil(progress * (travel - 1));
  const wheel = wholeRow({ wheel: (lines) => view.move(lines) });

  return rows.slice(view.offset, view.end).map((row, index) => {
    if (!view.overflows) return row;
    const bar = index >= start && index < start + thumb ? theme.muted("┃") : theme.faint("│");
    return { text: pad(row.text, width - 1) + bar, targets: [...(row.targets ?? []), wheel] };
  });
}
