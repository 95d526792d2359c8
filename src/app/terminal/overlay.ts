/** A framed box over the end of the transcript. The composer keeps the keys, so the conversation can go on beside it. */
import { plainLine } from "../../ui/plain.ts";
import { scrolled, Viewport } from "../../ui/terminal/card.ts";
import type { Overlay } from "../../ui/terminal/context.ts";
import { cut, joinWithDots, pad, paintHint } from "../../ui/terminal/lines.ts";
import { theme } from "../../ui/terminal/theme.ts";
import { type Component, parseKey, type TuiMouseEvent, visibleWidth } from "../../ui/terminal/tui.ts";

export class OverlayBox implements Component {
  readonly #view = new Viewport();

  constructor(
    readonly overlay: Overlay,
    private readonly maxHeight: () => number,
  ) {}

  /** Returns whether the key was for it. */
  scroll(data: string): boolean {
    return this.#view.overflows && this.#view.scrollByKey(parseKey(data) ?? "");
  }

  handleMouse({ wheelDelta }: TuiMouseEvent) {
    if (wheelDelta) this.#view.move(wheelDelta);
    return wheelDelta ? { handled: true } : undefined;
  }

  render(width: number): string[] {
    const inner = Math.max(1, width - 3);
    const rows = this.overlay.body.render(Math.max(1, inner - 2)).map((text) => ({ text: cut(text, inner - 2) }));
    this.#view.resize(rows.length, Math.max(1, this.maxHeight() - 2));
    const rule = (left: string, words: string, right: string) => {
      const fitted = cut(words, width - 6);
      const rest = "─".repeat(Math.max(0, width - 5 - visibleWidth(fitted)));
      return `${theme.purple(`${left}─`)} ${fitted} ${theme.purple(rest + right)}`;
    };
    const side = theme.purple("│");
    return [
      rule("╭", theme.bold(plainLine(this.overlay.title, width)), "╮"),
      ...scrolled(rows, this.#view, inner).map(({ text }) => `${side} ${pad(text, inner)}${side}`),
      rule("╰", joinWithDots([paintHint("esc closes"), this.#view.overflows && paintHint("pgup/pgdn scroll")]), "╯"),
    ];
  }

  invalidate() {
    this.overlay.body.invalidate();
  }
}
