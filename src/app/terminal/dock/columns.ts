/** The columns that every choice shares. They are measured from the width alone, so they never stack or drift. */
import { pad } from "../lines.ts";
import { wrapProse } from "./cells.ts";

export const GUTTER = 4;
export const GAP = 2;

export function measureColumns(width: number) {
  const label = Math.floor((width - GUTTER) / 3);
  return { label, description: width - GUTTER - label - GAP };
}

/** A choice's rows. Each label cell is padded to the column. */
export function choiceCells(choice: { label: string; description?: string | undefined }, width: number) {
  const columns = measureColumns(width);
  const label = wrapProse(choice.label, columns.label);
  const description = wrapProse(choice.description?.trim() ?? "", columns.description);
  return Array.from({ length: Math.max(label.length, description.length) }, (_, row) => ({
    label: pad(label[row] ?? "", columns.label),
    description: description[row] ?? "",
  }));
}
