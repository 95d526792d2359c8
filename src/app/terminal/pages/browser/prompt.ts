/** A question with a one-line answer. It has a field of its own, so an answer never meets the draft or its history. */
import { theme } from "../../theme.ts";
import { CURSOR_MARKER, Input } from "../../tui/index.ts";
import type { Question } from "../page.ts";
import { paintLines, wrap } from "./layout.ts";

export class Prompt {
  readonly input = new Input({ prompt: "" });
  readonly answered = Promise.withResolvers<boolean>();
  #top = 0;
  /** Where the next screenful starts, while some of a text that must be read has not been on screen. */
  #nextTop: number | undefined;

  constructor(readonly question: Question) {
    this.input.focused = true;
    if (question.initial) this.input.setValue(question.initial);
    if (question.mustBeRead) this.#nextTop = 0;
  }

  /** Says whether there was more to show. */
  turnPage(): boolean {
    this.#top = this.#nextTop ?? this.#top;
    return this.#nextTop !== undefined;
  }

  /** The field stays on screen, however little of the text does. */
  render(width: number, height: number): string[] {
    const room = Math.max(1, width - 2);
    const dots = "•".repeat(Math.min(this.input.getValue().length, room - 1));
    const field = this.question.secret ? dots + CURSOR_MARKER + theme.inverse(" ") : this.input.render(room)[0];
    const lines = wrap(this.question.text, width);
    const end = this.#top + Math.max(1, height - 2);
    this.#nextTop = this.question.mustBeRead && end < lines.length ? end : undefined;
    const more = this.#nextTop === undefined ? "" : theme.yellow(`↓ Enter shows ${lines.length - end} more lines`);
    return [...paintLines(lines.slice(this.#top, end)), more, `${theme.blue("›")} ${field}`];
  }
}
