/**
 * The tab bar above a page, and the key hints below it. A tab's position depends only on the screen's size. Tabs that
 * would take too much of the screen are hidden, and the rule under the bar counts them.
 */
import { plainLine } from "../../../ui/plain.ts";
import { paintHint } from "../../../ui/terminal/lines.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { fill, flow } from "./layout.ts";

const SCREEN_ROWS_A_LINE = 8;

export interface TabBar {
  lines: string[];
  /** The tab that a click in this cell leads to. */
  at(x: number, y: number): number | undefined;
}

export function drawTabs(titles: string[], current: number, width: number, screenRows: number): TabBar {
  const tabs = titles.map((title, index) => ({ text: ` ${plainLine(title, width - 2)} `, index }));
  const all = flow(tabs, width, 0);
  const height = Math.min(all.length, Math.max(1, Math.floor(screenRows / SCREEN_ROWS_A_LINE)));
  const line = all.findIndex((row) => row.some(({ index }) => index === current));
  const top = line - (line % height);
  const shown = all.slice(top, top + height);
  const before = all.slice(0, top).flat().length;
  const after = all.slice(top + height).flat().length;

  const draw = ({ text, index }: (typeof tabs)[number]) => {
    if (index !== current) return theme.muted(text);
    return tabs.length > 1 ? theme.inverse(theme.blue(text)) : theme.bold(text);
  };
  const [left, right] = [before > 0 ? ` ‹ ${before} more ` : "", after > 0 ? ` ${after} more › ` : ""];
  const rule = "─".repeat(Math.max(0, width - left.length - right.length));
  const drawn = shown.map((row) => row.map(draw).join(""));
  return {
    lines: [...fill(drawn, height), theme.muted(left) + theme.faint(rule) + theme.muted(right)],
    at(x, y) {
      if (y === height && x < left.length) return before - 1;
      if (y === height && x >= width - right.length) return tabs.length - after;
      return shown[y]?.find((tab) => x >= tab.x && x < tab.x + Bun.stringWidth(tab.text))?.index;
    },
  };
}

/** The keys that work now, on as many lines as they need. */
export function drawHints(hints: string[], width: number): string[] {
  const items = hints.map((hint) => ({ text: plainLine(hint, width) }));
  return flow(items, width, 2).map((row) => row.map(({ text }) => paintHint(text)).join("  "));
}
