/** Laying out styled text by its width in cells. */
import { plain } from "../plain.ts";
import { theme } from "./theme.ts";
import { type Component, visibleWidth, wrapTextWithAnsi } from "./tui.ts";

/** Text from outside, fit to be laid out: no escape sequences, and no tabs, whose width depends on where they fall. */
export const clean = (text: string) => plain(text).replaceAll("\t", "    ");

/** Cut to a width, with an ellipsis if anything is lost. */
export const cut = (line: string, width: number) =>
  visibleWidth(line) <= width ? line : Bun.sliceAnsi(line, 0, Math.max(0, width), "…");

export const pad = (line: string, width: number) => line + " ".repeat(Math.max(0, width - visibleWidth(line)));

/** The mark before the first line, and the later lines indented as far. */
export function beside(mark: string, lines: string[]): string[] {
  const indent = " ".repeat(visibleWidth(mark));
  return lines.map((line, index) => (index === 0 ? mark : indent) + line);
}

/** Wrapped beside a mark. */
export const wrapBeside = (mark: string, text: string, width: number) =>
  beside(mark, wrapTextWithAnsi(text, Math.max(2, width - visibleWidth(mark))));

export const joinWithDots = (parts: (string | false | null | undefined)[]) =>
  parts.filter(Boolean).join(theme.muted(" · "));

/** A component that keeps nothing between frames. */
export const statelessComponent = (render: (width: number) => readonly string[]): Component => ({
  render,
  invalidate() {},
});

/** A key and what it does, as in `esc close`. */
export const paintHint = (hint: string) =>
  hint.replace(/^(\S+)(.*)/, (_, key, rest) => theme.blue(key) + theme.muted(rest));
