import type { Session } from "../context.ts";
import { clean, dotted, hang } from "../lines.ts";
import { theme } from "../theme.ts";
import { visibleWidth } from "../tui/index.ts";
import { blockLetters } from "./block-letters.ts";

/** The composer, the status line and the gap above them. */
const ROWS_BELOW = 6;

/** Of several words, the first letter over the rest. A single word is the whole mark. */
function mark(productName: string, width: number): string[] {
  const [first = "", ...rest] = clean(productName).toUpperCase().split(/\s+/);
  const large = rest.length > 0 ? ([...first][0] ?? "") : first;
  const blocks = blockLetters(large, width) ?? hang("", theme.bold(large), width);
  const spaced = rest.map((word) => Array.from(new Intl.Segmenter().segment(word), ({ segment }) => segment).join(" "));
  const words = rest.length > 0 ? ["", ...hang("", theme.bold(theme.blue(spaced.join("   "))), width)] : [];
  return [...blocks.map((row) => theme.orange(row)), ...words];
}

export function drawWelcome(
  { productName, model, effort }: Session["settings"],
  width: number,
  rows: number,
): string[] {
  const room = width - 2;
  const terms = model ? [clean(model), `${effort ?? "default"} effort`].map((part) => theme.muted(part)) : [];
  const lines = [
    ...mark(productName, room),
    "",
    ...hang("", model ? "What shall we work on?" : "Welcome. No model is set up yet.", room),
    ...(visibleWidth(dotted(terms)) <= room ? [dotted(terms)] : terms).filter(Boolean),
    "",
    theme.blue("/help") + theme.muted(" for commands and keys"),
  ];
  const centred = lines.map((line) => " ".repeat(Math.max(0, (width - visibleWidth(line)) >> 1)) + line);
  return [...Array<string>(Math.max(0, (rows - ROWS_BELOW - lines.length) >> 1)).fill(""), ...centred];
}
