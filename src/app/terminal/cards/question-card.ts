/** Questions as tabs. Only the question and its choices scroll; the tabs, the sketch and the actions stay in place. */
import type { Answer } from "../../../protocol/decisions.ts";
import type { Question } from "../../../protocol/questions.ts";
import { plainLine } from "../../../ui/plain.ts";
import {
  BAR_WIDTH,
  BLANK,
  type Card,
  type CardRow,
  type CardSpace,
  type MouseTarget,
  rowOf,
  scrolled,
  Viewport,
  wholeRow,
} from "../../../ui/terminal/card.ts";
import { pad } from "../../../ui/terminal/lines.ts";
import { NoteField } from "../../../ui/terminal/menu-card.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { wrapProse } from "../../../ui/terminal/wrap.ts";
import { BORDER_ROWS, heightOf, Preview } from "./preview.ts";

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
  readonly #states: QuestionState[];
  #state: QuestionState;
  readonly #view = new Viewport();
  #preview = new Preview();
  #hovered: number | undefined;
  /** The choice that last had the focus. Its sketch stays while a note about it is typed. */
  #lastChoice = 0;
  /** The view follows the focus only when one of these changes, so that it can be scrolled away. */
  #followed: { state: QuestionState; place: string } | undefined;

  constructor(
    questions: Question[],
    private readonly answer: (answer: Answer) => void,
  ) {
    this.title = questions.length > 1 ? `${questions.length} questions` : "A question";
    this.#states = questions.map((question) => ({
      question,
      chosen: new Set(),
      note: new NoteField("A note, or your own answer"),
      focus: 0,
    }));
    const [first] = this.#states;
    if (!first) throw new Error("A card has at least one question.");
    this.#state = first;
  }

  get overflows() {
    return this.#view.overflows;
  }

  draw({ width, height, hasFocus }: CardSpace): CardRow[] {
    const state = this.#state;
    if (this.#followed?.state !== state) this.#startQuestion();
    if (typeof state.focus === "number") this.#lastChoice = state.focus;
    const focus = hasFocus ? state.focus : undefined;
    const { rows, spans } = bodyRows(state, { focus, hovered: this.#hovered }, width - BAR_WIDTH, (choice) => ({
      hover: () => {
        this.#hovered = choice;
      },
      click: () => {
        state.focus = choice;
        toggle(state, choice);
      },
    }));

    // Room is kept for the tallest sketch, or the choices would move under the mouse that picks one.
    const { choices } = state.question;
    const tallest = Math.max(...choices.map(({ uiSketch }) => heightOf(uiSketch)));
    const share = shareRows(height - FIXED_ROWS, rows.length, tallest);
    const gap = share.body + share.preview + FIXED_ROWS + 3 <= height ? [BLANK] : [];
    this.#view.resize(rows.length, share.body);
    this.#follow(spans, `${state.focus} ${width} ${share.body}`);

    const sketch = choices[this.#hovered ?? this.#lastChoice]?.uiSketch;
    const preview = sketch ? this.#preview.draw(sketch, width, share.preview) : [];
    return [
      tabsRow(this.#states, state, width, (opened) => {
        this.#state = opened;
      }),
      ...gap,
      ...scrolled(rows, this.#view, width),
      ...preview,
      ...Array<CardRow>(Math.max(0, share.preview - preview.length)).fill(BLANK),
      noteRow(state, focus, width),
      ...gap,
      actionsRow(focus, { submit: () => this.#submit(), dismiss: () => this.answer({ dismiss: true }) }),
      ...gap,
    ];
  }

  #startQuestion() {
    this.#view.move(-Infinity);
    this.#preview = new Preview();
    this.#lastChoice = [...this.#state.chosen][0] ?? 0;
    this.#followed = undefined;
  }

  #follow(spans: { from: number; to: number }[], place: string) {
    const state = this.#state;
    const span = typeof state.focus === "number" ? spans[state.focus] : undefined;
    if (span && this.#followed?.place !== place) {
      if (state.focus === 0) this.#view.move(-Infinity);
      // Until a key asks for the first choice, the question's own words matter more than the end of its description.
      this.#view.reveal(span.from, state.focus === 0 && this.#followed?.place !== "" ? span.from + 1 : span.to);
    }
    this.#followed = { state, place };
  }

  press(key: string, data: string): boolean {
    const state = this.#state;
    const { focus, note } = state;
    if (this.#view.scrollByKey(key) || this.#preview.panByKey(key)) return true;
    if (key === "escape" || (key === "enter" && focus === "dismiss")) this.answer({ dismiss: true });
    else if (key === "enter") this.#confirm();
    else if (key === "up" || key === "down") moveFocus(state, key === "up" ? -1 : 1);
    else if ((key === "left" || key === "right") && !(focus === "note" && note.text)) this.#sideways(key);
    else if (key === "space" && typeof focus === "number") toggle(state, focus);
    else if (state.question.multi && this.#takesDigit(Number(key))) toggle(state, Number(key) - 1);
    else return focus === "note" && note.press(key, data);
    if (this.#followed) this.#followed.place = "";
    return true;
  }

  /** Where several choices can be marked, a digit only marks one, so `press` takes it at once. */
  focusDigit(digit: number) {
    const state = this.#state;
    const before = state.focus;
    if (state.question.multi || !this.#takesDigit(digit)) return undefined;
    state.focus = digit - 1;
    return () => {
      state.focus = before;
    };
  }

  /** In the note, a digit is text. */
  #takesDigit(digit: number) {
    return this.#state.focus !== "note" && digit - 1 in this.#state.question.choices;
  }

  #sideways(key: "left" | "right") {
    const state = this.#state;
    if (state.focus === "submit" && key === "right") state.focus = "dismiss";
    else if (state.focus === "dismiss" && key === "left") state.focus = "submit";
    else this.#state = this.#states[this.#states.indexOf(state) + (key === "left" ? -1 : 1)] ?? state;
  }

  #confirm() {
    const { focus, question, chosen } = this.#state;
    if (typeof focus === "number" && !(question.multi && chosen.size > 0)) choose(this.#state, focus);
    this.#submit();
  }

  /** Opens the next question that has no answer. When there is none, it sends the answers. */
  #submit() {
    const states = this.#states;
    const next = [...states.slice(states.indexOf(this.#state)), ...states].find((state) => !isAnswered(state));
    if (!next) return this.answer({ answers: states.map(answerOf) });
    this.#state = next;
    if (next.focus === "submit" || next.focus === "dismiss") next.focus = 0;
  }

  hints() {
    const [state, states] = [this.#state, this.#states];
    const isLast = states.every((other) => other === state || isAnswered(other));
    const onChoice = typeof state.focus === "number";
    return [
      state.focus === "dismiss" ? "enter dismisses" : isLast ? "enter submits" : "enter goes on",
      onChoice && state.question.multi && "space marks",
      this.#preview.overflows && "shift+arrows pan",
      this.#view.overflows && "pgup/pgdn scroll",
      onChoice && !state.question.multi && `1-${state.question.choices.length} choose`,
      states.length > 1 && "←→ questions",
      "esc dismisses",
    ].filter((hint) => typeof hint === "string");
  }

  unhover() {
    this.#hovered = undefined;
  }
}

// The parts of the question card, each drawn from the answers as they stand.

const INDENT = 2;
const pointer = (isFocused: boolean) => (isFocused ? theme.blue("› ") : "  ");

/** Every tab is always in sight. The longest labels give way first. */
function tabsRow(states: QuestionState[], current: QuestionState, width: number, open: (state: QuestionState) => void) {
  const widths = states.map(({ question }) => Bun.stringWidth(plainLine(question.label, width)));
  const room = width - states.length * "  ○ ".length;
  let most = Math.max(...widths);
  while (most > 1 && widths.reduce((sum, own) => sum + Math.min(own, most), 0) > room) most--;

  const tabs = states.map((state) => {
    const label = plainLine(state.question.label, most);
    const mark = isAnswered(state) ? theme.green("✓") : theme.muted("·");
    const styled = state === current ? theme.blue(theme.bold(theme.underline(label))) : theme.muted(label);
    return { text: `${mark} ${styled}`, click: () => open(state) };
  });
  return rowOf(INDENT, tabs);
}

/** `spans` gives the rows of each choice, as from and to. */
function bodyRows(
  { question, chosen }: QuestionState,
  { focus, hovered }: { focus: Focus | undefined; hovered: number | undefined },
  width: number,
  mouse: (choice: number) => Pick<MouseTarget, "hover" | "click">,
) {
  const asked = wrapProse(question.question, width - INDENT).map((line) => ({ text: `  ${theme.bold(line)}` }));
  const rows: CardRow[] = [...asked, BLANK];
  const [on, off] = question.multi ? ["■", "□"] : ["●", "○"];

  const spans = question.choices.map((choice, index) => {
    const from = rows.length;
    const isFocused = index === focus;
    const marker = `${pointer(isFocused)}${theme.muted(`${index + 1}`)} ${chosen.has(index) ? theme.green(on) : theme.muted(off)} `;
    const targets = [wholeRow(mouse(index))];
    for (const [line, { label, description }] of choiceCells(choice, width).entries()) {
      const name = index === hovered ? label.replace(/\S.*\S|\S/, (words) => theme.underline(words)) : label;
      const cells = isFocused ? [theme.blue(theme.bold(name)), description] : [name, theme.muted(description)];
      rows.push({ text: (line === 0 ? marker : " ".repeat(GUTTER)) + cells.join(" ".repeat(GAP)), targets });
    }
    return { from, to: rows.length };
  });
  return { rows, spans };
}

function noteRow(state: QuestionState, focus: Focus | undefined, width: number): CardRow {
  const click = () => {
    state.focus = "note";
  };
  const text = `${pointer(focus === "note")}  ${theme.muted("✎")} ${state.note.draw(width - GUTTER, focus === "note")}`;
  return { text, targets: [wholeRow({ click })] };
}

function actionsRow(focus: Focus | undefined, actions: { submit(): void; dismiss(): void }): CardRow {
  const button = (name: "submit" | "dismiss", label: string) => ({
    text: pointer(focus === name) + (focus === name ? theme.blue(theme.bold(label)) : label),
    click: actions[name],
  });
  return rowOf(0, [button("submit", "Submit"), button("dismiss", "Dismiss")]);
}

// The columns that every choice shares. They are measured from the width alone, so they never stack or drift.

const GUTTER = 6;
const GAP = 2;

export function measureColumns(width: number) {
  const label = Math.floor((width - GUTTER) / 3);
  return { label, description: width - GUTTER - label - GAP };
}

/** A choice's rows. Each label cell is padded to the column. */
export function choiceCells(choice: { label: string; description?: string | undefined }, width: number) {
  const columns = measureColumns(width);
  const label = wrapProse(choice.label, columns.label);
  const description = wrapProse(choice.description?.trim() ?? "", columns.description);
  return Array.from({ length: Math.max(label.length, description.length) }, (_, row) => ({
    label: pad(label[row] ?? "", columns.label),
    description: description[row] ?? "",
  }));
}

// One question's answer while it is being given.

/** A number is a choice. */
type Focus = number | "note" | "submit" | "dismiss";

interface QuestionState {
  question: Question;
  chosen: Set<number>;
  note: NoteField;
  focus: Focus;
}

const isAnswered = ({ chosen, note }: QuestionState) => chosen.size > 0 || note.text.trim() !== "";

const answerOf = ({ question, chosen, note }: QuestionState) => ({
  choices: question.choices.filter((_, index) => chosen.has(index)).map(({ label }) => label),
  note: note.text.trim() || undefined,
});

function moveFocus(state: QuestionState, by: number) {
  const stops: Focus[] = [...state.question.choices.keys(), "note", "submit", "dismiss"];
  state.focus = stops[stops.indexOf(state.focus) + by] ?? state.focus;
}

function choose({ chosen, question }: QuestionState, choice: number) {
  if (!question.multi) chosen.clear();
  chosen.add(choice);
}

const toggle = (state: QuestionState, choice: number) => state.chosen.delete(choice) || choose(state, choice);
