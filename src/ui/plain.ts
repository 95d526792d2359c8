/** Text from a model, a tool or a file must not steer the terminal that shows it. */
import { visible } from "../lib/text.ts";

export { exactly, visible } from "../lib/text.ts";

/** Without escape sequences, and with any other control character made visible. One left open hides only its own line. */
export const plain = (text: string) =>
  visible(
    text
      .split(/\r?\n/)
      .map((line) => Bun.stripANSI(line))
      .join("\n"),
  );

export function plainLine(text: string, columns: number): string {
  const line = plain(text.slice(0, columns * 8))
    .replace(/\s+/g, " ")
    .trim();
  return Bun.stringWidth(line) <= columns ? line : `${Bun.sliceAnsi(line, 0, columns - 1)}…`;
}

/** A progress bar writes over its own line. */
export const asLastWritten = (line: string) => line.split("\r").findLast(Boolean) ?? "";
