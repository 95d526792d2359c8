/** Something to read, which scrolls, over a menu, which does not. Approvals and plans are both that. */
import { type Style, theme } from "../theme.ts";
import { BLANK, type Card, clamp, type Room, type Row } from "./card.ts";
import type { Note } from "./note.ts";
import { BAR_WIDTH, scrolled } from "./scrolled.ts";
import { Viewport } from "./viewport.ts";

export interface Option {
  label: string;
  /** Typed beside the label while the option has the focus. */
  note?: Note;
  /** What Enter does, where the label does not say it all. */
  hint?: string;
  choose(): void;
}

interface Menu {
  title: string;
  color: Style;
  body(width: number): readonly string[];
  options: Option[];
  /** Without it, Esc interrupts the run as it does everywhere. */
  dismiss?(): void;
}

const INDENT = "  ";

export class MenuCard implements Card {
  readonly title: string;
  readonly color: Style;
  readonly #view = new Viewport();
  #body: { width: number; rows: Row[] } | undefined;
  #focus = 0;
  #hovered: number | undefined;

  constructor(private readonly menu: Menu) {
    this.title = menu.title;
    this.color = menu.color;
  }

  get overflows() {
    return this.#view.overflows;
  }

  draw({ width, height, hasFocus }: Room): Row[] {
    if (this.#body?.width !== width) {
      const lines = this.menu.body(Math.max(8, width - INDENT.length - BAR_WIDTH));
      this.#body = { width, rows: lines.map((line) => ({ text: INDENT + line })) };
    }
    const options = this.menu.options.map((option, index) => this.#drawOption(option, index, width, hasFocus));
    const { rows } = this.#body;
    this.#view.resize(rows.length, Math.max(1, height - options.length - 1));
    const { offset, end, length, overflows } = this.#view;
    const position = overflows ? theme.muted(`${offset + 1}–${end} of ${length}`.padStart(width)) : "";
    const gap = rows.length + options.length + 1 < height ? [BLANK] : [];
    return [...scrolled(rows, this.#view, width), { text: position }, ...options, ...gap];
  }

  #drawOption(option: Option, index: number, width: number, hasFocus: boolean): Row {
    const isFocused = hasFocus && index === this.#focus;
    const label = index === this.#hovered ? theme.underline(option.label) : option.label;
    let text = isFocused ? theme.blue(`› ${theme.bold(label)}`) : INDENT + label;
    if (option.note && (isFocused || option.note.text)) {
      text += "  ";
      text += option.note.draw(width - Bun.stringWidth(text), isFocused);
    }
    const click = () => {
      const opensNote = option.note && !isFocused;
      this.#focus = index;
      if (!opensNote) option.choose();
    };
    const hover = () => {
      this.#hovered = index;
    };
    // Only the words count, so that a click beside them, to raise the window say, allows nothing.
    return { text, targets: [{ click, hover, from: 0, to: INDENT.length + option.label.length }] };
  }

  press(key: string, data: string): boolean {
    const { options, dismiss } = this.menu;
    const option = options[this.#focus];
    if (this.#view.scrollByKey(key)) return true;
    if (key === "up" || key === "down")
      this.#focus = clamp(this.#focus + (key === "up" ? -1 : 1), 0, options.length - 1);
    else if (key === "shift+up" || key === "shift+down") this.#view.move(key === "shift+up" ? -1 : 1);
    else if (key === "enter") option?.choose();
    else if (key === "escape" && dismiss) dismiss();
    else return option?.note?.press(key, data) ?? (key === "left" || key === "right");
    return true;
  }

  hints() {
    return [
      `enter ${this.menu.options[this.#focus]?.hint ?? "confirms"}`,
      ...(this.#view.overflows ? ["pgup/pgdn scroll"] : []),
      "↑↓ move",
      this.menu.dismiss ? "esc dismisses" : "esc interrupts",
    ];
  }

  unhover() {
    this.#hovered = undefined;
  }

  invalidate() {
    this.#body = undefined;
  }
}
