/** A card is a box that takes keys and clicks, such as an approval. It is drawn as rows, and can scroll. */

import { pad } from "./lines.ts";
import { type Style, theme } from "./theme.ts";

export interface MouseTarget {
  from: number;
  /** Exclusive. */
  to: number;
  hover?(): void;
  click?(): void;
  wheel?(lines: number, sideways: boolean): void;
}

export interface CardRow {
  text: string;
  targets?: MouseTarget[];
}

export interface CardSpace {
  width: number;
  height: number;
  /** Whether keys go to the card rather than to the draft. */
  hasFocus: boolean;
}

export interface Card {
  readonly title: string;
  readonly color: Style;
  /** Whether its body, as last drawn, is longer than its room. */
  readonly overflows: boolean;
  draw(room: CardSpace): CardRow[];
  /** `key` names the key that sent `data`. False leaves it to the composer. */
  press(key: string, data: string): boolean;
  /** If the digit moves the focus to an option, this returns a function that moves it back. */
  focusDigit(digit: number): (() => void) | undefined;
  /** The keys that work now, the most useful first. */
  hints(): string[];
  /** Comes before each `hover`, and each key. */
  unhover?(): void;
  /** Drops styled text that it has kept. */
  invalidate?(): void;
}

export const BLANK: CardRow = { text: "" };

export const wholeRow = (actions: Omit<MouseTarget, "from" | "to">): MouseTarget => ({
  from: 0,
  to: Infinity,
  ...actions,
});

export const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(value, max));

/** Pieces side by side, each of which can be clicked. */
export function rowOf(indent: number, pieces: { text: string; click(): void }[]): CardRow {
  let text = " ".repeat(indent);
  const targets = pieces.map((piece, index) => {
    if (index > 0) text += "  ";
    const from = Bun.stringWidth(text);
    text += piece.text;
    return { from, to: Bun.stringWidth(text), click: piece.click };
  });
  return { text, targets };
}

/** A window on something longer, along one axis. */
export class Viewport {
  offset = 0;
  length = 0;
  size = 0;

  get overflows() {
    return this.length > this.size;
  }

  get end() {
    return this.offset + this.size;
  }

  resize(length: number, room: number) {
    this.length = length;
    this.size = Math.min(length, room);
    this.move(0);
  }

  move(by: number) {
    this.offset = clamp(this.offset + by, 0, this.length - this.size);
  }

  /** Moves as little as it can. Of a span that is too long, the start is shown. */
  reveal(from: number, to: number) {
    this.move(Math.min(from, Math.max(this.offset, to - this.size)) - this.offset);
  }

  /** A page keeps one line of the last, to read on from. */
  scrollByKey(key: string): boolean {
    const page = Math.max(1, this.size - 1);
    const by = { pageUp: -page, pageDown: page, "ctrl+home": -Infinity, "ctrl+end": Infinity }[key];
    if (by !== undefined) this.move(by);
    return by !== undefined;
  }
}

/** What a scrolling body leaves free at its right, for the bar. */
export const BAR_WIDTH = 2;

/** The rows that are in view, beside a bar if there are more. The bar touches an end only when the view does. */
export function scrolled(rows: readonly CardRow[], view: Viewport, width: number): CardRow[] {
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
