/** The parts of the question card, each drawn from the form as it stands. */
import { plainLine } from "../../../ui/plain.ts";
import { theme } from "../theme.ts";
import { BLANK, type Row, rowOf, type Target, wholeRow } from "./card.ts";
import { wrapProse } from "./cells.ts";
import { choiceCells, GAP, GUTTER } from "./columns.ts";
import { type Focus, type Form, isAnswered, type Sheet } from "./form.ts";

const INDENT = 2;
const pointer = (isFocused: boolean) => (isFocused ? theme.blue("› ") : "  ");

/** Every tab is always in sight. The longest labels give way first. */
export function tabsRow(form: Form, width: number): Row {
  const { sheets } = form;
  const widths = sheets.map(({ question }) => Bun.stringWidth(plainLine(question.label, width)));
  const room = width - sheets.length * "  ○ ".length;
  let most = Math.max(...widths);
  while (most > 1 && widths.reduce((sum, own) => sum + Math.min(own, most), 0) > room) most--;

  const tabs = sheets.map((sheet) => {
    const label = plainLine(sheet.question.label, most);
    const mark = isAnswered(sheet) ? theme.green("✓") : theme.muted("·");
    const styled = sheet === form.sheet ? theme.blue(theme.bold(theme.underline(label))) : theme.muted(label);
    return { text: `${mark} ${styled}`, click: () => form.open(sheet) };
  });
  return rowOf(INDENT, tabs);
}

/** `spans` gives the rows of each choice, as from and to. */
export function bodyRows(
  { question, chosen }: Sheet,
  { focus, hovered }: { focus: Focus | undefined; hovered: number | undefined },
  width: number,
  mouse: (choice: number) => Pick<Target, "hover" | "click">,
) {
  const asked = wrapProse(question.question, width - INDENT).map((line) => ({ text: `  ${theme.bold(line)}` }));
  const rows: Row[] = [...asked, BLANK];
  const [on, off] = question.multi ? ["■", "□"] : ["●", "○"];

  const spans = question.choices.map((choice, index) => {
    const from = rows.length;
    const isFocused = index === focus;
    const marker = pointer(isFocused) + (chosen.has(index) ? theme.green(`${on} `) : theme.muted(`${off} `));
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

export function noteRow(sheet: Sheet, focus: Focus | undefined, width: number): Row {
  const click = () => {
    sheet.focus = "note";
  };
  const text = `${pointer(focus === "note")}${theme.muted("✎")} ${sheet.note.draw(width - GUTTER, focus === "note")}`;
  return { text, targets: [wholeRow({ click })] };
}

export function actionsRow(focus: Focus | undefined, actions: { submit(): void; dismiss(): void }): Row {
  const button = (name: "submit" | "dismiss", label: string) => ({
    text: pointer(focus === name) + (focus === name ? theme.blue(theme.bold(label)) : label),
    click: actions[name],
  });
  return rowOf(0, [button("submit", "Submit"), button("dismiss", "Dismiss")]);
}
