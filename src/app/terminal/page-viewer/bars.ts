/** The tab bar above a page, and the key hints below it. */
import { plainLine } from "../../../ui/plain.ts";
import { paintHint } from "../../../ui/terminal/lines.ts";
import type { Page } from "../../../ui/terminal/page.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { flow } from "./layout.ts";

export interface TabBar {
  lines: string[];
  /** The tab that a click in this cell leads to. */
  at(x: number, y: number): number | undefined;
}

export function drawTabs(pages: Page[], current: Page, width: number): TabBar {
  const tabs = pages.map((page, index) => ({ text: ` ${plainLine(page.title, width - 2)} `, page, index }));
  const rows = flow(tabs, width, 0);
  const draw = ({ text, page }: (typeof tabs)[number]) => {
    if (page !== current) return theme.muted(text);
    return tabs.length > 1 ? theme.inverse(theme.blue(text)) : theme.bold(text);
  };
  const purpose = current.purpose ? [` ${theme.muted(plainLine(current.purpose, width - 2))}`] : [];
  return {
    lines: [...rows.map((row) => row.map(draw).join("")), ...purpose, theme.faint("─".repeat(width))],
    at: (x, y) => rows[y]?.find((tab) => x >= tab.x && x < tab.x + Bun.stringWidth(tab.text))?.index,
  };
}

/** The keys that work now, on as many lines as they need. */
export function drawHints(hints: string[], width: number): string[] {
  const items = hints.map((hint) => ({ text: plainLine(hint, width) }));
  return flow(items, width, 2).map((row) => row.map(({ text }) => paintHint(text)).join("  "));
}
