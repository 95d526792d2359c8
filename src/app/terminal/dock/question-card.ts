/** Questions as tabs. Only the question and its choices scroll; the tabs, the sketch and the actions keep their place. */
import type { Answer } from "../../../protocol/decisions.ts";
import type { Question } from "../../../protocol/questions.ts";
import { theme } from "../theme.ts";
import { BLANK, type Card, type Room, type Row } from "./card.ts";
import { Form, isAnswered, type Sheet } from "./form.ts";
import { BORDER_ROWS, heightOf, Preview } from "./preview.ts";
import { actionsRow, bodyRows, noteRow, tabsRow } from "./question-rows.ts";
import { BAR_WIDTH, scrolled } from "./scrolled.ts";
import { Viewport } from "./viewport.ts";

/** The tabs, the note and the actions. */
const FIXED_ROWS = 3;

/** Each gets half, and whatever the other does not need. */
function shareRows(room: number, body: number, preview: number) {
  const forPreview = Math.min(preview, Math.max(room - body, Math.ceil(room / 2), BORDER_ROWS + 1));
  return { body: Math.max(1, Math.min(body, room - forPreview)), preview: forPreview };
}

export class QuestionCard implements Card {
  readonly title: string;
  readonly color = theme.blue;
  readonly #form: Form;
  readonly #view = new Viewport();
  #preview = new Preview();
  #hovered: number | undefined;
  /** The choice that last had the focus. Its sketch stays while a note about it is typed. */
  #lastChoice = 0;
  /** The view follows the focus only when one of these changes, so that it can be scrolled away. */
  #followed: { sheet: Sheet; place: string } | undefined;

  constructor(
    questions: Question[],
    private readonly answer: (answer: Answer) => void,
  ) {
    this.title = questions.length > 1 ? `${questions.length} questions` : "A question";
    this.#form = new Form(questions);
  }

  get overflows() {
    return this.#view.overflows;
  }

  draw({ width, height, hasFocus }: Room): Row[] {
    const form = this.#form;
    const { sheet } = form;
    if (this.#followed?.sheet !== sheet) this.#startSheet();
    if (typeof sheet.focus === "number") this.#lastChoice = sheet.focus;
    const focus = hasFocus ? sheet.focus : undefined;
    const { rows, spans } = bodyRows(sheet, { focus, hovered: this.#hovered }, width - BAR_WIDTH, (choice) => ({
      hover: () => {
        this.#hovered = choice;
      },
      click: () => {
        sheet.focus = choice;
        form.toggle(choice);
      },
    }));

    // Room is kept for the tallest sketch, or the choices would move under the mouse that picks one.
    const { choices } = sheet.question;
    const tallest = Math.max(...choices.map(({ uiSketch }) => heightOf(uiSketch)));
    const share = shareRows(height - FIXED_ROWS, rows.length, tallest);
    const gap = share.body + share.preview + FIXED_ROWS + 3 <= height ? [BLANK] : [];
    this.#view.resize(rows.length, share.body);
    this.#follow(spans, `${sheet.focus} ${width} ${share.body}`);

    const sketch = choices[this.#hovered ?? this.#lastChoice]?.uiSketch;
    const preview = sketch ? this.#preview.draw(sketch, width, share.preview) : [];
    return [
      tabsRow(form, width),
      ...gap,
      ...scrolled(rows, this.#view, width),
      ...preview,
      ...Array<Row>(Math.max(0, share.preview - preview.length)).fill(BLANK),
      noteRow(sheet, focus, width),
      ...gap,
      actionsRow(focus, { submit: () => this.#submit(), dismiss: () => this.answer({ dismiss: true }) }),
      ...gap,
    ];
  }

  #startSheet() {
    this.#view.move(-Infinity);
    this.#preview = new Preview();
    this.#lastChoice = [...this.#form.sheet.chosen][0] ?? 0;
    this.#followed = undefined;
  }

  #follow(spans: { from: number; to: number }[], place: string) {
    const { sheet } = this.#form;
    const span = typeof sheet.focus === "number" ? spans[sheet.focus] : undefined;
    if (span && this.#followed?.place !== place) {
      if (sheet.focus === 0) this.#view.move(-Infinity);
      // Until a key asks for the first choice, the question's own words matter more than the end of its description.
      this.#view.reveal(span.from, sheet.focus === 0 && this.#followed?.place !== "" ? span.from + 1 : span.to);
    }
    this.#followed = { sheet, place };
  }

  press(key: string, data: string): boolean {
    const form = this.#form;
    const { focus, note } = form.sheet;
    if (this.#view.scrollByKey(key) || this.#preview.panByKey(key)) return true;
    if (key === "escape" || (key === "enter" && focus === "dismiss")) this.answer({ dismiss: true });
    else if (key === "enter") this.#confirm();
    else if (key === "up" || key === "down") form.moveFocus(key === "up" ? -1 : 1);
    else if ((key === "left" || key === "right") && !(focus === "note" && note.text)) this.#sideways(key);
    else if (key === "space" && typeof focus === "number") form.toggle(focus);
    else return focus === "note" && note.press(key, data);
    if (this.#followed) this.#followed.place = "";
    return true;
  }

  #sideways(key: "left" | "right") {
    const { sheet } = this.#form;
    if (sheet.focus === "submit" && key === "right") sheet.focus = "dismiss";
    else if (sheet.focus === "dismiss" && key === "left") sheet.focus = "submit";
    else this.#form.turn(key === "left" ? -1 : 1);
  }

  #confirm() {
    const { focus, question, chosen } = this.#form.sheet;
    if (typeof focus === "number" && !(question.multi && chosen.size > 0)) this.#form.choose(focus);
    this.#submit();
  }

  #submit() {
    if (!this.#form.openUnanswered()) this.answer({ answers: this.#form.answers() });
  }

  hints() {
    const { sheet, sheets } = this.#form;
    const isLast = sheets.every((other) => other === sheet || isAnswered(other));
    const onChoice = typeof sheet.focus === "number";
    return [
      sheet.focus === "dismiss" ? "enter dismisses" : isLast ? "enter submits" : "enter goes on",
      onChoice && sheet.question.multi && "space marks",
      this.#preview.overflows && "shift+arrows pan",
      this.#view.overflows && "pgup/pgdn scroll",
      onChoice && !sheet.question.multi && "space marks",
      sheets.length > 1 && "←→ questions",
      "esc dismisses",
    ].filter((hint) => typeof hint === "string");
  }

  unhover() {
    this.#hovered = undefined;
  }
}
