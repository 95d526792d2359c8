/** All that a yes would let happen. Nothing is shortened, and nothing that would be invisible is left so. */
import { detailsOf, warningsOf } from "../../../protocol/approval-words.ts";
import type { Action } from "../../../protocol/decisions.ts";
import { exactly } from "../../../ui/plain.ts";
import { theme } from "../theme.ts";
import { wrapTextWithAnsi } from "../tui/index.ts";
import { wrapExactly } from "./cells.ts";
import { diffLines } from "./diff.ts";

export function actionLines(action: Action, width: number) {
  const { command, url, diff } = action;
  const lines = [
    warningsOf(action)
      .flatMap((warning) => wrapTextWithAnsi(exactly(warning), width))
      .map((line) => theme.yellow(line)),
  ];
  if (command !== undefined) lines.push(verbatim(command, width, "$ "));
  if (url !== undefined) lines.push(verbatim(url, width));
  if (diff) return [...lines.flat(), ...diffLines(exactly(diff), width)];

  const isShown = (command ?? url) !== undefined;
  const details = detailsOf(action).flatMap((text) => verbatim(text, width));
  return [...lines.flat(), ...(isShown ? details.map((line) => theme.muted(line)) : details)];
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
