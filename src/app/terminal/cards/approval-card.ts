/** The card that asks the person to allow or deny a tool call. */

import type { Action, Answer, Decision } from "../../../protocol/decisions.ts";
import { detailsOf, rememberChoices, sandboxNote, titleOf, warningsOf } from "../../../ui/approval-words.ts";
import { exactly } from "../../../ui/plain.ts";
import { languageOf } from "../../../ui/syntax.ts";
import { diffLines } from "../../../ui/terminal/diff.ts";
import { highlightRows } from "../../../ui/terminal/highlight.ts";
import { MenuCard, NoteField } from "../../../ui/terminal/menu-card.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { wrapTextWithAnsi } from "../../../ui/terminal/tui.ts";
import { wrapExactly } from "../../../ui/terminal/wrap.ts";

export function approvalCard(decision: Decision<"approval">, answer: (answer: Answer) => void) {
  const { action } = decision;
  // There is one note, and it goes with whichever answer is chosen.
  const note = new NoteField("a note for the agent");
  const answerWith = (choice: Answer) => () => answer({ ...choice, note: note.text.trim() || undefined });
  // In Claude Code and Codex 3 is "No", and people press it without looking. So it never allows here.
  const remembering = rememberChoices(decision).map(({ label, remember, covers }, index) => ({
    label,
    digit: index === 0 ? 2 : undefined,
    hint: `allows ${covers}`,
    optionalNote: note,
    choose: answerWith({ allow: true, remember }),
  }));
  const denyDigit = remembering.length > 0 ? 3 : 2;
  return new MenuCard({
    title: titleOf(decision),
    color: action.effect === "outside" ? theme.red : theme.orange,
    body: (width) => actionLines(action, width),
    options: [
      { label: "Allow once", digit: 1, optionalNote: note, choose: answerWith({ allow: true }) },
      ...remembering,
      { label: "Deny", digit: denyDigit, note, hint: "denies", choose: answerWith({ allow: false }) },
    ],
  });
}

// The card shows all that an approval would allow. Nothing is shortened, and invisible characters are made visible.

function actionLines(action: Action, width: number) {
  const { command, url, diff } = action;
  const warnings = warningsOf(action).flatMap((warning) => wrapTextWithAnsi(exactly(warning), width));
  const lines = [
    ...warnings.map((line) => theme.yellow(line)),
    ...(command === undefined ? [] : verbatim(command, width, "$ ")),
    ...(url === undefined ? [] : verbatim(url, width)),
  ];
  if (diff)
    return [...lines, ...diffLines(exactly(diff), width, diff.length <= MAX_COLOURED_CHARS ? paint : undefined)];

  const isShown = (command ?? url) !== undefined;
  const details = detailsOf(action).flatMap((text) => verbatim(text, width));
  const note = sandboxNote(action);
  const quiet = [...details, ...(note ? wrapTextWithAnsi(note, width) : [])];
  return [...lines, ...(isShown ? quiet.map((line) => theme.muted(line)) : details)];
}

/** Colouring more would delay the card. */
const MAX_COLOURED_CHARS = 200_000;

const paint = (rows: string[], path: string) => highlightRows(rows, languageOf(path));

const WRAPPED = "↪ ";

/** A line that is only wrapped is marked, since in a command a real line break means something else. */
function verbatim(text: string, width: number, prompt = ""): string[] {
  const indent = " ".repeat(prompt.length);
  return exactly(text)
    .split("\n")
    .flatMap((line, index) => {
      const [first = "", ...rest] = wrapExactly(line, width - WRAPPED.length);
      return [(index === 0 ? theme.muted(prompt) : indent) + first, ...rest.map((row) => theme.muted(WRAPPED) + row)];
    });
}
