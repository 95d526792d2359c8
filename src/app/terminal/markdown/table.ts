import { hang } from "../lines.ts";
import { theme } from "../theme.ts";
import { visibleWidth, wrapTextWithAnsi } from "../tui/index.ts";
import { childrenOf, type Element, inline, type Node } from "./tree.ts";

const GAP = "   ";
const MIN_COLUMN = 10;

/** Columns under a rule. Where they cannot fit, each row becomes a list of names and values. */
export function tableLines(table: Element, width: number): string[] {
  const rows = childrenOf(table).flatMap(childrenOf).map(childrenOf);
  const [head = [], ...body] = rows.map((row) => row.map((cell) => inline(childrenOf(cell))));
  const wanted = head.map((title, column) =>
    body.reduce((most, row) => Math.max(most, visibleWidth(row[column] ?? "")), Math.max(1, visibleWidth(title))),
  );
  const widths = share(wanted, width - GAP.length * (head.length - 1));
  if (!widths) {
    const facts = (row: string[]) => row.map((cell, column) => `${theme.muted(`${head[column]}:`)} ${cell}`);
    if (body.length === 0) return hang("", head.join(", "), width);
    return body.flatMap((row) => ["", ...hang("", facts(row).join("\n"), width)]).slice(1);
  }

  const rowLines = (row: string[]) => {
    const cells = widths.map((room, column) => wrapTextWithAnsi(row[column] ?? "", room));
    return Array.from({ length: Math.max(...cells.map(({ length }) => length)) }, (_, line) =>
      // A wrapped cell leaves its style on.
      widths.map((room, column) => aligned(`${cells[column]?.[line] ?? ""}\x1b[0m`, room, rows[0]?.[column])).join(GAP),
    );
  };
  const drawn = body.map(rowLines);
  const needsAir = drawn.some((lines) => lines.length > 1);
  return [
    ...rowLines(head.map((title) => theme.bold(title))),
    theme.faint(widths.map((room) => "─".repeat(room)).join(GAP)),
    ...drawn.flatMap((lines, index) => (needsAir && index > 0 ? ["", ...lines] : lines)),
  ];
}

/** Narrow columns get all that they want, and the wide ones share the rest. */
function share(wanted: number[], room: number): number[] | undefined {
  for (let most = Math.max(room, MIN_COLUMN); most >= MIN_COLUMN; most--) {
    const widths = wanted.map((width) => Math.min(width, most));
    if (widths.reduce((sum, width) => sum + width, 0) <= room) return widths;
  }
  return undefined;
}

function aligned(text: string, room: number, heading: Node | undefined): string {
  const spare = Math.max(0, room - visibleWidth(text));
  const align = typeof heading === "object" ? heading.props.align : undefined;
  const before = { left: 0, center: spare >> 1, right: spare }[align ?? "left"];
  return " ".repeat(before) + text + " ".repeat(spare - before);
}
