/** What the dock shows: one card at a time, drawn as rows that know what the mouse can do in them. */
import type { Style } from "../theme.ts";

export interface Target {
  from: number;
  /** Exclusive. */
  to: number;
  hover?(): void;
  click?(): void;
  wheel?(lines: number, sideways: boolean): void;
}

export interface Row {
  text: string;
  targets?: Target[];
}

export interface Room {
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
  draw(room: Room): Row[];
  /** `key` names the key that sent `data`. False leaves it to the composer. */
  press(key: string, data: string): boolean;
  /** The keys that work now, the most useful first. */
  hints(): string[];
  /** Comes before each `hover`, and each key. */
  unhover?(): void;
  /** Drops styled text that it has kept. */
  invalidate?(): void;
}

export const BLANK: Row = { text: "" };

export const wholeRow = (actions: Omit<Target, "from" | "to">): Target => ({ from: 0, to: Infinity, ...actions });

export const clamp = (value: number, min: number, max: number) => Math.max(min, Math.min(value, max));

/** Pieces side by side, each of which can be clicked. */
export function rowOf(indent: number, pieces: { text: string; click(): void }[]): Row {
  let text = " ".repeat(indent);
  const targets = pieces.map((piece, index) => {
    if (index > 0) text += "  ";
    const from = Bun.stringWidth(text);
    text += piece.text;
    return { from, to: Bun.stringWidth(text), click: piece.click };
  });
  return { text, targets };
}
