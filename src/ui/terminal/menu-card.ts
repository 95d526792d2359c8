/** A card with text that scrolls, above a menu that does not. Approvals and plans use it. */

import { BAR_WIDTH, BLANK, type Card, type CardRow, type CardSpace, clamp, scrolled, Viewport } from "./card.ts";
import { clean } from "./lines.ts";
import { type Style, theme } from "./theme.ts";
import { asPaste, Input } from "./tui.ts";

export interface MenuOption {
  label: string;
  /** The key that chooses it in the dock. */
  digit?: number | undefined;
  /** Typed beside the label while the option has the focus. */
  note?: NoteField;
  /** Becomes its `note` at the right arrow. Until then, what is typed goes to the composer. */
  optionalNote?: NoteField;
  /** What Enter does, where the label does not say it all. */
  hint?: string | undefined;
  choose(): void;
}

interface MenuCardOptions {
  title: string;
  color: Style;
  body(width: number): readonly string[];
  options: MenuOption[];
  /** Without it, Esc interrupts the run as it does everywhere. */
  dismiss?(): void;
}

const INDENT = "  ";

export class MenuCard implements Card {
  readonly title: string;
  readonly color: Style;
  readonly #view = new Viewport();
  #body: { width: number; rows: CardRow[] } | undefined;
  #focus = 0;
  #hovered: number | undefined;

  constructor(private readonly menu: MenuCardOptions) {
    this.title = menu.title;
    this.color = menu.color;
  }

  get overflows() {
    return this.#view.overflows;
  }

  draw({ width, height, hasFocus }: CardSpace): CardRow[] {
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

  #drawOption(option: MenuOption, index: number, width: number, hasFocus: boolean): CardRow {
    const isFocused = hasFocus && index === this.#focus;
    const label = index === this.#hovered ? theme.underline(option.label) : option.label;
    const digit = this.#lastDigit ? `${option.digit ?? " "} ` : "";
    let text = isFocused ? theme.blue(`› ${digit}${theme.bold(label)}`) : INDENT + theme.muted(digit) + label;
    if (option.note && (isFocused || option.note.text))
      text += `  ${option.note.draw(width - Bun.stringWidth(text) - 2, isFocused)}`;
    const click = () => {
      const opensNote = option.note && !isFocused;
      this.#focus = index;
      if (!opensNote) option.choose();
    };
    const hover = () => {
      this.#hovered = index;
    };
    // Only the words count, so that a click beside them, to raise the window say, allows nothing.
    return { text, targets: [{ click, hover, from: 0, to: INDENT.length + digit.length + option.label.length }] };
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
    else if (key === "right" && option?.optionalNote && !option.note) option.note = option.optionalNote;
    else return option?.note?.press(key, data) ?? (key === "left" || key === "right");
    return true;
  }

  get #lastDigit() {
    return this.menu.options.at(-1)?.digit;
  }

  focusDigit(digit: number) {
    const { options } = this.menu;
    const before = this.#focus;
    const index = options.findIndex((option) => option.digit === digit);
    // In a note, a digit is text.
    if (options[before]?.note || index < 0) return undefined;
    this.#focus = index;
    return () => {
      this.#focus = before;
    };
  }

  hints() {
    const option = this.menu.options[this.#focus];
    return [
      `enter ${option?.hint ?? "confirms"}`,
      ...(this.#view.overflows ? ["pgup/pgdn scroll"] : []),
      option?.note ? "↑↓ move" : `1-${this.#lastDigit} choose`,
      this.menu.dismiss ? "esc dismisses" : "esc interrupts",
      ...(option?.optionalNote && !option.note ? ["→ adds a note"] : []),
    ];
  }

  unhover() {
    this.#hovered = undefined;
  }

  invalidate() {
    this.#body = undefined;
  }
}

/** One line of the person's own words, beside an answer. */
export class NoteField {
  readonly #input: Input;

  /** With `leavesCommands`, a slash at its start goes to the composer. */
  constructor(
    private readonly placeholder: string,
    private readonly options: { leavesCommands?: boolean } = {},
  ) {
    this.#input = new Input({ prompt: "", placeholder, placeholderStyle: theme.muted });
  }

  get text() {
    return this.#input.getValue();
  }

  /** False for the keys that mean the same here as everywhere else. */
  press(key: string, data: string): boolean {
    if (key === "escape" || key === "shift+tab") return false;
    if (key === "/" && this.options.leavesCommands && this.text === "") return false;
    // Input drops the line breaks of a paste, which would run its words together.
    const pasted = /^.\[200~(.*).\[201~$/s.exec(data)?.[1];
    this.#input.handleInput(pasted ? asPaste(clean(pasted.replace(/[\r\n]+/g, " "))) : data);
    return true;
  }

  draw(width: number, hasFocus: boolean): string {
    if (!hasFocus) return this.text || theme.muted(this.placeholder);
    this.#input.focused = true;
    return this.#input.render(width)[0] ?? "";
  }
}

/** Longer than the pause between two keys of a sentence, or the two halves of a double click. */
export const QUIET_MS = 400;
