/** The list under the composer: completions, or the matches of a search through the history. */
import { plainLine } from "../../../ui/plain.ts";
import type { Completion } from "../context.ts";
import { cut, pad } from "../lines.ts";
import { theme } from "../theme.ts";

const MAX_ROWS = 8;

export interface Choices {
  kind: "command" | "token" | "history";
  /** What a choice replaces. But for the history, it ends at the caret. */
  typed: string;
  items: Completion[] | Promise<Completion[]>;
}

export class Menu {
  choices: Choices | undefined;
  /** Whether the person has moved through the list. */
  isSteered = false;
  #items: Completion[] = [];
  /** The last list stays in sight until the next has come, so that it does not flicker. It cannot be chosen from. */
  #isStale = false;
  #at = 0;

  constructor(private readonly onArrival: () => void) {}

  get isOpen() {
    return this.#items.length > 0 || this.choices?.kind === "history";
  }

  get selected(): Completion | undefined {
    return this.#isStale ? undefined : this.#items[this.#at];
  }

  show(choices: Choices | undefined) {
    this.choices = choices;
    this.#isStale = true;
    const fill = (items: Completion[]) => {
      if (this.choices !== choices) return;
      [this.#items, this.#at, this.#isStale, this.isSteered] = [items, 0, false, false];
      this.onArrival();
    };
    const items = choices?.items ?? [];
    if (Array.isArray(items)) fill(items);
    else items.then(fill, () => fill([]));
  }

  move(by: 1 | -1) {
    this.#at = (this.#at + by + this.#items.length) % Math.max(1, this.#items.length);
    this.isSteered = true;
  }

  render(width: number, room: number): string[] {
    const height = Math.max(1, Math.min(MAX_ROWS, room));
    const first = Math.max(0, Math.min(this.#at - (height >> 1), this.#items.length - height));
    const shown = this.#items.slice(first, first + height);
    const labelWidth = Math.max(0, ...shown.map(({ label }) => Bun.stringWidth(plainLine(label, width))));
    const rows = shown.map(({ label, description = "" }, index) => {
      const name = pad(plainLine(label, width), Math.min(labelWidth, width >> 1));
      const lead = first + index === this.#at ? theme.blue(`› ${theme.bold(name)}`) : `  ${name}`;
      return cut(`${lead}  ${theme.muted(plainLine(description, width))}`.trimEnd(), width);
    });
    const place = this.#items.length > 0 ? `${this.#at + 1} of ${this.#items.length}` : "no match";
    if (this.choices?.kind === "history") rows.push(theme.muted(`  History: ${place} · type to search`));
    else if (shown.length < this.#items.length) rows.push(theme.muted(`  ${place}`));
    return rows.length > 0 ? [...rows, theme.faint("─".repeat(width))] : [];
  }
}
