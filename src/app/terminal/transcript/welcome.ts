/** What an empty transcript shows: the product's name in block letters, the model, and what was loaded. */
import type { SessionView } from "../../../ui/terminal/context.ts";
import { clean, joinWithDots, wrapBeside } from "../../../ui/terminal/lines.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { visibleWidth } from "../../../ui/terminal/tui.ts";

/** The composer, the status line and the gap above them. */
const ROWS_BELOW = 6;

/** Of several words, the first letter over the rest. A single word is the whole mark. */
function mark(productName: string, width: number, height: number): string[] {
  const [first = "", ...rest] = clean(productName).toUpperCase().split(/\s+/);
  const large = rest.length > 0 ? ([...first][0] ?? "") : first;
  const spaced = rest.map((word) => Array.from(new Intl.Segmenter().segment(word), ({ segment }) => segment).join(" "));
  const words = rest.length > 0 ? ["", ...wrapBeside("", theme.bold(theme.blue(spaced.join("   "))), width)] : [];
  const blocks = blockLetters(large, width, height - words.length) ?? wrapBeside("", theme.bold(large), width);
  return [...blocks.map((row) => theme.orange(row)), ...words];
}

export function drawWelcome(
  { productName, model, effort }: SessionView["settings"],
  width: number,
  rows: number,
  more: string[] = [],
) {
  const room = width - 2;
  const settings = model ? [clean(model), `${effort ?? "default"} effort`].map((part) => theme.muted(part)) : [];
  const words = [
    "",
    ...wrapBeside("", model ? "What shall we work on?" : "Welcome. No model is set up yet.", room),
    ...(visibleWidth(joinWithDots(settings)) <= room ? [joinWithDots(settings)] : settings).filter(Boolean),
    ...more.flatMap((line) => wrapKeepingCounts(line, room)),
    "",
    theme.blue("/help") + theme.muted(" for commands and keys"),
  ];
  const lines = [...mark(productName, room, rows - ROWS_BELOW - words.length), ...words];
  const centred = lines.map((line) => " ".repeat(Math.max(0, (width - visibleWidth(line)) >> 1)) + line);
  return [...Array<string>(Math.max(0, (rows - ROWS_BELOW - lines.length) >> 1)).fill(""), ...centred];
}

const NO_BREAK = "\u00a0";

/** A number stays on the line of its noun. */
const wrapKeepingCounts = (line: string, width: number) =>
  wrapBeside("", line.replace(/(?<=\d) /g, NO_BREAK), width).map((row) => row.replaceAll(NO_BREAK, " "));

/** A to Z and 0 to 9, five cells square. Each is five rows, and a row is five bits written as one digit of base 32. */
const FONT =
  "ehvhh uhuhu fgggf uhhhu vgugv vgugg fgjhf hhvhh v444v 722ic hisih ggggv hrlhh hpljh ehhhe uhugg ehlid uhuih fge1u v4444 hhhhe hhha4 hhlrh ha4ah ha444 v248v " +
  "ejlpe 4c44e u1egv u1e1u hhv11 vgu1u eguhe v1244 ehehe ehf1e";
const GLYPHS = new Map(FONT.split(" ").map((rows, index) => [((index + 10) % 36).toString(36), rows]));

type Dots = number[][];

/** The word in blocks, as large as fits. Undefined if it cannot fit, or has a character that the font lacks. */
function blockLetters(word: string, width: number, height: number): string[] | undefined {
  const glyphs = [...word.toLowerCase()].map((char) => GLYPHS.get(char));
  if (glyphs.includes(undefined)) return undefined;
  const bits = (digit = "0") => Number.parseInt(digit, 32).toString(2).padStart(5, "0");
  const dots = [0, 1, 2, 3, 4].map((row) => Array.from(glyphs.map((glyph) => bits(glyph?.[row])).join("0"), Number));
  return [enlarged(dots), dots]
    .map(inHalfBlocks)
    .find((lines) => lines.length <= height && lines.every(({ length }) => length <= width));
}

/** Twice the size. A new dot is set where half of those around it are, which keeps diagonals smooth. */
function enlarged(dots: Dots): Dots {
  const around = (at: number) => [Math.floor(at / 2), Math.ceil(at / 2)];
  return Array.from({ length: 2 * dots.length - 1 }, (_, y) =>
    Array.from({ length: 2 * (dots[0]?.length ?? 0) + 1 }, (_, x) => {
      const set = around(y).flatMap((row) => around(x - 1).filter((column) => dots[row]?.[column]));
      return Number(set.length >= 2);
    }),
  );
}

const inHalfBlocks = (dots: Dots) =>
  dots.flatMap((row, y) => (y % 2 ? [] : row.map((dot, x) => " ▄▀█"[2 * dot + (dots[y + 1]?.[x] ?? 0)]).join("")));
