import type { ShjToken } from "@speed-highlight/core/tokenize";
import { type CodePiece, MAX_LINE_CHARS, tokenize } from "../syntax.ts";
import { type Style, theme } from "./theme.ts";

const STYLES: Partial<Record<ShjToken, Style>> = {
  kwd: theme.purple,
  str: theme.green,
  esc: theme.cyan,
  num: theme.orange,
  bool: theme.orange,
  func: theme.blue,
  section: theme.blue,
  var: theme.cyan,
  type: theme.cyan,
  class: theme.yellow,
  cmnt: theme.muted,
  insert: theme.green,
  deleted: theme.red,
  err: theme.red,
};

const paint = ({ text, token }: CodePiece) => (token && STYLES[token]?.(text)) ?? text;

/** No style runs on past a line's end. */
export const highlight = (code: string, language: string) => tokenize(code, language).map(paint).join("");

/** The rows of one wrapped line. They are read together, so that a string or a comment keeps its colour in the next. */
export function highlightRows(rows: string[], language: string): string[] {
  const line = rows.join("");
  if (line.length > MAX_LINE_CHARS) return rows.map((row) => highlight(row, language));
  const pieces = tokenize(line, language);
  return rows.map((row) => {
    let painted = "";
    let left = row.length;
    while (left > 0) {
      const piece = pieces.shift();
      if (!piece) break;
      painted += paint({ ...piece, text: piece.text.slice(0, left) });
      if (piece.text.length > left) pieces.unshift({ ...piece, text: piece.text.slice(left) });
      left -= piece.text.length;
    }
    return painted;
  });
}
