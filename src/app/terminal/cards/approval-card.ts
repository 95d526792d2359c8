/** The card that asks the person to allow or deny a tool call. */

import type { Action, Answer, Decision, RememberFor } from "../../../protocol/decisions.ts";
import { detailsOf, HOST_CHOICES, rememberedAs, titleOf, warningsOf } from "../../../ui/approval-words.ts";
import { exactly } from "../../../ui/plain.ts";
import { diffLines } from "../../../ui/terminal/diff.ts";
import { MenuCard, NoteField } from "../../../ui/terminal/menu-card.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { wrapTextWithAnsi } from "../../../ui/terminal/tui.ts";
import { wrapExactly } from "../../../ui/terminal/wrap.ts";

export function approvalCard(decision: Decision<"approval">, answer: (answer: Answer) => void) {
  const { action, rememberable } = decision;
  // There is one note, and it goes with whichever answer is chosen.
  const note = new NoteField("a note for the agent");
  const answerWith = (choice: Answer) => () => answer({ ...choice, note: note.text.trim() || undefined });
  const allowing = (label: string, remember?: RememberFor, hint?: string) => ({
    label,
    hint,
    optionalNote: note,
    choose: answerWith({ allow: true, remember }),
  });
  const remembering = (remember: RememberFor) =>
    allowing(`Allow and remember for this ${remember}`, remember, `always allows ${rememberedAs(action)}`);
  const forHosts = HOST_CHOICES.map(({ remember, label }) => allowing(label, remember, "also in unattended runs"));
  return new MenuCard({
    title: titleOf(decision),
    color: action.effect === "outside" ? theme.red : theme.orange,
    body: (width) => actionLines(action, width),
    options: [
      allowing(action.hosts ? "Allow once" : "Allow"),
      ...(action.hosts ? forHosts : rememberable ? [remembering("session"), remembering("workspace")] : []),
      { label: "Deny", note, hint: "denies", choose: answerWith({ allow: false }) },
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
  if (diff) return [...lines, ...diffLines(exactly(diff), width)];

  const isShown = (command ?? url) !== undefined;
  const details = detailsOf(action).flatMap((text) => verbatim(text, width));
  return [...lines, ...(isShown ? details.map((line) => theme.muted(line)) : details)];
}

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
