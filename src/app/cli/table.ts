import { plainLine } from "../../ui/plain.ts";

/** Columns padded by their width on screen. Cells are cleaned, since they may hold a model's words. */
export function table(rows: string[][]): string {
  const cells = rows.map((row) => row.map((cell) => plainLine(cell, 80)));
  const widths = (cells[0] ?? []).map((_, column) =>
    Math.max(...cells.map((row) => Bun.stringWidth(row[column] ?? ""))),
  );
  const pad = (cell: string, column: number) => cell + " ".repeat((widths[column] ?? 0) - Bun.stringWidth(cell));
  return cells.map((row) => `${row.map(pad).join("  ").trimEnd()}\n`).join("");
}

/** In local time, to the minute. */
export function when(iso: string): string {
  const at = new Date(iso);
  return new Date(at.getTime() - at.getTimezoneOffset() * 60_000).toISOString().slice(0, 16).replace("T", " ");
}
