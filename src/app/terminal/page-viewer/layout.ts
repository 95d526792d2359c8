/** Cells on a screen. All of a page's text passes through here, and is cleaned before it is painted. */
import { plainLine } from "../../../ui/plain.ts";
import { diffLines } from "../../../ui/terminal/diff.ts";
import { clean, pad, wrapBeside } from "../../../ui/terminal/lines.ts";
import { Markdown } from "../../../ui/terminal/markdown.ts";
import type { Paragraph, Row, Tone } from "../../../ui/terminal/page.ts";
import { type Style, theme } from "../../../ui/terminal/theme.ts";

const STYLES: Record<Tone, Style> = {
  strong: theme.bold,
  muted: theme.muted,
  accent: theme.blue,
  success: theme.green,
  warning: theme.yellow,
  error: theme.red,
};

const FORMATS = {
  diff: diffLines,
  markdown: (text: string, width: number) => new Markdown().lines(text, width),
};

const paint = (tone: Tone | undefined, text: string) => (tone && text ? STYLES[tone](text) : text);

const MAX_LABEL_COLUMN = 36;
/** Wider than any screen. */
const MAX_MEASURED = 1_000;

export interface WrappedLine {
  lead: string;
  text: string;
  tone: Tone | undefined;
}

/** Left unpainted, since few of a long text's lines are ever on screen. */
export function wrap(paragraphs: Paragraph[], width: number): WrappedLine[] {
  return paragraphs.flatMap((paragraph) => {
    const { text, tone, format, lead: given = "" } = typeof paragraph === "string" ? { text: paragraph } : paragraph;
    if (format) return FORMATS[format](clean(text), width).map((text) => ({ lead: "", text, tone }));
    const lead = Bun.sliceAnsi(clean(given), 0, Math.floor(width / 2));
    const indent = Bun.stringWidth(lead);
    const room = Math.max(2, width - indent);
    return clean(text)
      .split("\n")
      .flatMap((line) => wrapLine(line, room))
      .map((text, at) => ({ lead: at === 0 ? lead : " ".repeat(indent), text, tone }));
  });
}

/** What is wrapped keeps its line's indentation. */
function wrapLine(line: string, width: number): string[] {
  if (Bun.stringWidth(line) <= width) return [line];
  const words = line.trimStart();
  return wrapBeside(" ".repeat(Math.min(line.length - words.length, Math.floor(width / 2))), words, width);
}

export const paintLines = (lines: WrappedLine[]) =>
  lines.map(({ lead, text, tone }) => paint("muted", lead) + paint(tone, text));

export const fill = (lines: string[], height: number) => Array.from({ length: height }, (_, at) => lines[at] ?? "");

/** Fills lines with whole items, `gap` cells apart. */
export function flow<Item extends { text: string }>(items: Item[], width: number, gap: number) {
  const placed: (Item & { x: number; y: number })[] = [];
  let [x, y] = [0, 0];
  for (const item of items) {
    const cells = Bun.stringWidth(item.text);
    if (x > 0 && x + cells > width) [x, y] = [0, y + 1];
    placed.push({ ...item, x, y });
    x += cells + gap;
  }
  return [...Map.groupBy(placed, (item) => item.y).values()];
}

/** What is on a line of the list: a row, a row's subtitle, or a group's heading. */
export type ListLine = Row | { under: Row } | string;

export const withHeadings = (rows: Row[]): ListLine[] =>
  rows.flatMap((row, at) => [
    ...(row.group && row.group !== rows[at - 1]?.group ? [row.group] : []),
    row,
    ...(row.subtitle ? [{ under: row }] : []),
  ]);

/** Measured over all rows, so that columns and panes hold still as the list scrolls or is filtered. */
export function measure(rows: Row[]) {
  const widest = (texts: string[]) => texts.reduce((most, text) => Math.max(most, Bun.stringWidth(text)), 0);
  const labels = rows
    .flatMap(({ label, about }) => (about ? Bun.stringWidth(plainLine(label, MAX_LABEL_COLUMN)) : []))
    .sort((a, b) => a - b);
  const usual = labels[Math.floor(labels.length * 0.9)] ?? 0;
  return {
    lineCount: withHeadings(rows).length,
    hasDetails: rows.some(({ detail }) => detail),
    hasSubtitles: rows.some(({ subtitle }) => subtitle),
    hasMarks: rows.some(({ mark }) => mark),
    whole: widest(rows.map(({ label, about, note }) => ["› ●", label, about, note].join("  ").slice(0, MAX_MEASURED))),
    about: widest(rows.map(({ about = "" }) => about.slice(0, MAX_MEASURED))),
    // A label far longer than the usual runs over, so that it does not crowd every other row.
    label: labels.findLast((width) => width <= usual * 1.3) ?? 0,
  };
}

export const headingLine = (group: string, width: number) => `  ${theme.bold(plainLine(group, width - 2))}`;

export const subtitleLine = ({ subtitle = "" }: Row, width: number) =>
  `      ${paint("muted", plainLine(subtitle, width - 6))}`;

export function rowLine(row: Row, isSelected: boolean, columns: ReturnType<typeof measure>, width: number) {
  const mark = columns.hasMarks ? `${paint(row.mark?.tone, row.mark?.text ?? " ")} ` : "";
  const note = row.note ? `  ${plainLine(row.note, Math.floor(width / 2))}` : "";
  const room = Math.max(1, width - 2 - Bun.stringWidth(mark + note));
  const own = Math.min(Bun.stringWidth(plainLine(row.label, room)), MAX_LABEL_COLUMN);
  const labelRoom = row.about ? Math.min(Math.max(columns.label, own), room) : room;
  const label = pad(plainLine(row.label, labelRoom), labelRoom);
  const about = row.about && room - labelRoom > 6 ? `  ${plainLine(row.about, room - labelRoom - 2)}` : "";
  const rest = pad(about, room - labelRoom) + note;
  return isSelected
    ? `${paint("accent", "›")} ${mark}${paint("accent", label)}${rest}`
    : `  ${mark}${label}${paint("muted", rest)}`;
}
