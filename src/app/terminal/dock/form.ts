/** The answers to a set of questions while they are being given, and where the focus is among them. */
import type { Question } from "../../../protocol/questions.ts";
import { clamp } from "../../../ui/terminal/card.ts";
import { NoteField } from "../../../ui/terminal/menu-card.ts";

/** A number is a choice. */
export type Focus = number | "note" | "submit" | "dismiss";

export interface Sheet {
  question: Question;
  chosen: Set<number>;
  note: NoteField;
  focus: Focus;
}

export const isAnswered = ({ chosen, note }: Sheet) => chosen.size > 0 || note.text.trim() !== "";

export class Form {
  readonly sheets: Sheet[];
  #current = 0;

  constructor(questions: Question[]) {
    this.sheets = questions.map((question) => ({
      question,
      chosen: new Set(),
      note: new NoteField("A note, or your own answer"),
      focus: 0,
    }));
  }

  get sheet(): Sheet {
    const sheet = this.sheets[this.#current];
    if (!sheet) throw new Error("A form has at least one question.");
    return sheet;
  }

  open(sheet: Sheet) {
    this.#current = this.sheets.indexOf(sheet);
  }

  turn(by: number) {
    this.#current = clamp(this.#current + by, 0, this.sheets.length - 1);
  }

  moveFocus(by: number) {
    const { sheet } = this;
    const stops: Focus[] = [...sheet.question.choices.keys(), "note", "submit", "dismiss"];
    sheet.focus = stops[stops.indexOf(sheet.focus) + by] ?? sheet.focus;
  }

  toggle(choice: number) {
    if (!this.sheet.chosen.delete(choice)) this.choose(choice);
  }

  choose(choice: number) {
    const { chosen, question } = this.sheet;
    if (!question.multi) chosen.clear();
    chosen.add(choice);
  }

  /** Opens the next question that has no answer. False when there is none. */
  openUnanswered(): boolean {
    const next = [...this.sheets.slice(this.#current), ...this.sheets].find((sheet) => !isAnswered(sheet));
    if (!next) return false;
    this.open(next);
    if (next.focus === "submit" || next.focus === "dismiss") next.focus = 0;
    return true;
  }

  answers() {
    return this.sheets.map(({ question, chosen, note }) => ({
      choices: question.choices.filter((_, index) => chosen.has(index)).map(({ label }) => label),
      note: note.text.trim() || undefined,
    }));
  }
}
