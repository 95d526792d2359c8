import { plainLine } from "../../../../ui/plain.ts";
import { paintHint } from "../../lines.ts";
import { flow } from "./layout.ts";

export type Hint = [key: string, label: string];

/** The keys that work now, on as many lines as they need. */
export function drawHints(hints: Hint[], width: number): string[] {
  const items = hints.map(([key, label]) => ({ text: plainLine(`${key} ${label}`, width) }));
  return flow(items, width, 2).map((row) => row.map(({ text }) => paintHint(text)).join("  "));
}
