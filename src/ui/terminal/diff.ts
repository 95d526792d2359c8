/** A change shown whole: every line, numbered, and wrapped rather than cut. */

import { pad } from "./lines.ts";
import { asIs, theme } from "./theme.ts";
import { wrapExactly } from "./wrap.ts";

const HUNK = /^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@/;

/** Colours the rows that one line of a file is wrapped into. */
type Paint = (rows: string[], path: string) => string[];

/** A hunk's counts say where it ends, so that a removed `-- comment` is never taken for a file's header. */
export function diffLines(diff: string, width: number, paint: Paint = (rows) => rows): string[] {
  const lines = diff.replace(/\n$/, "").split("\n");
  const digits = String(lines.reduce((most, line) => Math.max(most, lastNumberOf(line)), 1)).length;
  const side = { old: { at: 0, left: 0 }, new: { at: 0, left: 0 } };
  let path = "";

  return lines.flatMap((line, index) => {
    const hunk = HUNK.exec(line);
    if (hunk) {
      side.old = { at: Number(hunk[1]), left: Number(hunk[2] ?? 1) };
      side.new = { at: Number(hunk[3]), left: Number(hunk[4] ?? 1) };
      return index === 0 || lines[index - 1]?.startsWith("+++ ") ? [] : theme.muted("⋮".padStart(digits));
    }
    const sign = line.charAt(0);
    if (side.old.left + side.new.left <= 0 || !/[ +-]/.test(sign)) {
      path = /^(?:---|\+\+\+) (?!\/dev\/null)(.*)/.exec(line)?.[1] ?? path;
      return headerLines(lines, index, width);
    }
    const number = sign === "-" ? side.old.at : side.new.at;
    for (const counted of [sign !== "+" && side.old, sign !== "-" && side.new]) {
      if (counted) Object.assign(counted, { at: counted.at + 1, left: counted.left - 1 });
    }
    return changeRows(String(number).padStart(digits), sign, line.slice(1), width, (rows) => paint(rows, path));
  });
}

function lastNumberOf(line: string): number {
  const [, oldAt = 0, oldCount = 1, newAt = 0, newCount = 1] = HUNK.exec(line) ?? [];
  return Math.max(Number(oldAt) + Number(oldCount), Number(newAt) + Number(newCount)) - 1;
}

function changeRows(
  number: string,
  sign: string,
  text: string,
  width: number,
  paint: (rows: string[]) => string[],
): string[] {
  const [foreground, background] = { "+": [theme.green, theme.added], "-": [theme.red, theme.removed] }[sign] ?? [];
  const room = width - number.length - 3;
  return paint(wrapExactly(text, room)).map((row, index) => {
    const margin = theme.muted((index === 0 ? number : "↪").padStart(number.length));
    return `${margin} ${(background ?? asIs)(`${(foreground ?? asIs)(sign)} ${pad(row, room)}`)}`;
  });
}

/** The two lines that name a file become one. Whatever else stands between hunks is a remark, and is shown. */
function headerLines(lines: string[], index: number, width: number): string[] {
  const [previous = "", line = "", next = ""] = [lines[index - 1], lines[index], lines[index + 1]];
  if (line.startsWith("index ") && next.startsWith("--- ")) return [];
  if (line.startsWith("--- ") && next.startsWith("+++ ")) return [];
  if (!line.startsWith("+++ ") || !previous.startsWith("--- "))
    return wrapExactly(line, width).map((row) => theme.muted(row));

  const [from, to] = [previous.replace(/^--- (a\/)?/, ""), line.replace(/^\+\+\+ (b\/)?/, "")];
  const change = from === to ? to : `${from} → ${to}`;
  const name = from === "/dev/null" ? `${to} (new)` : to === "/dev/null" ? `${from} (deleted)` : change;
  return wrapExactly(name, width).map((row) => theme.bold(row));
}
