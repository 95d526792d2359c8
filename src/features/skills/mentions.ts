import { NAME } from "../../lib/text.ts";

/** A word starts after anything that could not be part of one. A backslash keeps it text. */
const MENTION = new RegExp(
  String.raw`(?:(?<![\p{L}\p{N}_$\\])\$|^[^\S\r\n]*/[Ss][Kk][Ii][Ll][Ll]:(?<isCommand>))(?<word>${NAME.source})(?![\p{L}\p{N}_])`,
  "gmu",
);

/** The words of a message that would require a skill of that name, in order. `$HOME` is a variable, whatever is installed. */
export function mentionsIn(message: string): string[] {
  return [...message.matchAll(MENTION)].flatMap(({ groups: { word = "", isCommand } = {} }) => {
    const isVariable = isCommand === undefined && /^[A-Z_][A-Z\d_]*$/.test(word);
    return isVariable ? [] : word.toLowerCase();
  });
}
