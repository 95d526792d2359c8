/** A view's summary, filter, list and detail. The last two stand side by side where there is room, and else stack. */
import { clamp } from "../../../ui/terminal/card.ts";
import { pad } from "../../../ui/terminal/lines.ts";
import type { Row } from "../../../ui/terminal/page.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { fill, headingLine, paintLines, rowLine, subtitleLine, wrap } from "./layout.ts";
import type { PageView } from "./view.ts";

const SIDE_BY_SIDE_COLUMNS = 110;
const DIVIDER = " │ ";
/** A rule and two lines, for the words that a row has no room for. */
const FOOTNOTE_ROWS = 3;

export interface Panes {
  lines: string[];
  /** How far PageUp and PageDown go. */
  pageSize: number;
  /** What is in a cell, for the mouse. */
  at(x: number, y: number): Row | "detail" | undefined;
}

export const textPanes = (lines: string[]): Panes => ({ lines, pageSize: 1, at: () => undefined });

export function drawPanes(view: PageView, width: number, height: number): Panes {
  const { listing, selected } = view;
  if (!listing) return textPanes([theme.muted("Loading…")]);
  if (view.isReading && selected) {
    const lines = [rowLine(selected, true, view.columns, width), ...detailPane(view, width, height - 1)];
    return { lines, pageSize: height - 3, at: () => "detail" };
  }

  const summary = paintLines(wrap(listing.summary ?? [], width));
  const top = summary.length > 0 ? [...summary, ""] : [];
  if (listing.rows.length === 0 && !view.filter) {
    return textPanes([...top, ...paintLines(wrap([{ text: listing.empty ?? "", tone: "muted" }], width))]);
  }
  if (view.page.filter !== "none") top.push(filterLine(view, width));
  if (!selected) return textPanes([...top, theme.muted("  Nothing matches.")]);

  const room = Math.max(4, height - top.length);
  const { lines, pageSize, at } = arrange(view, width, room);
  return { lines: [...top, ...lines], pageSize, at: (x, y) => (y < top.length ? undefined : at(x, y - top.length)) };
}

function arrange(view: PageView, width: number, height: number): Panes {
  const { hasDetails, label, about, whole } = view.columns;
  if (!hasDetails) {
    const cutsWords = Math.max(whole, "› ● ".length + label + 2 + about) > width && about > 0;
    if (!cutsWords) return listAlone(view, width, height);
    // Its room is kept free for every row, so that the list holds still.
    const isCut =
      view.selected && !rowLine(view.selected, true, view.columns, width).includes(view.selected.about ?? "");
    return isCut
      ? stacked(view, width, height, height - FOOTNOTE_ROWS)
      : listAlone(view, width, height - FOOTNOTE_ROWS);
  }
  // Rows of two lines say most of it themselves, and need the room.
  if (view.columns.hasSubtitles) return stacked(view, width, height, Math.ceil(height * 0.7));
  if (width >= SIDE_BY_SIDE_COLUMNS) return sideBySide(view, width, height);
  return stacked(view, width, height, Math.ceil(height / 2));
}

function filterLine({ input, rows, selected }: PageView, width: number): string {
  const place = selected ? ` ${rows.indexOf(selected) + 1} of ${rows.length}` : "";
  const room = Math.max(1, width - 2 - place.length);
  return `${theme.muted("/")} ${pad(input.render(room)[0] ?? "", room)}${theme.muted(place)}`;
}

function listAlone(view: PageView, width: number, height: number): Panes {
  const { lines, selected } = view;
  const place = selected ? lines.indexOf(selected) : 0;
  // The line before the selection stays in view too, since it may be its heading.
  const following = clamp(view.listTop, place - height + (selected?.subtitle ? 2 : 1), place - 1);
  view.listTop = clamp(following, 0, lines.length - height);
  const shown = lines.slice(view.listTop, view.listTop + height);
  return {
    lines: shown.map((line) => {
      if (typeof line === "string") return headingLine(line, width);
      return "under" in line ? subtitleLine(line.under, width) : rowLine(line, line === selected, view.columns, width);
    }),
    pageSize: height - 1,
    at(_x, y) {
      const line = shown[y];
      if (typeof line !== "object") return undefined;
      return "under" in line ? line.under : line;
    },
  };
}

function sideBySide(view: PageView, width: number, height: number): Panes {
  // A list of short rows leaves more to the detail. It never narrows again, so the divider does not follow a filter.
  view.listWidth = Math.max(view.listWidth, view.columns.whole);
  const listWidth = clamp(view.listWidth, Math.floor(width / 4), Math.floor(width * 0.46));
  const list = listAlone(view, listWidth, height);
  const detail = detailPane(view, width - listWidth - DIVIDER.length, height, false);
  return {
    lines: fill(list.lines, height).map((line, y) => pad(line, listWidth) + theme.faint(DIVIDER) + (detail[y] ?? "")),
    pageSize: height - 2,
    at: (x, y) => (x > listWidth ? "detail" : list.at(x, y)),
  };
}

function stacked(view: PageView, width: number, height: number, mostForList: number): Panes {
  const listHeight = Math.min(view.columns.lineCount, mostForList);
  const list = listAlone(view, width, listHeight);
  return {
    lines: [...fill(list.lines, listHeight), ...detailPane(view, width, height - listHeight)],
    pageSize: view.columns.hasDetails ? height - listHeight - 2 : list.pageSize,
    at: (x, y) => (y >= listHeight ? "detail" : list.at(x, y)),
  };
}

/** Its rule says which lines are shown when not all fit. Beside the list it has a rule only then. */
function detailPane(view: PageView, width: number, height: number, alwaysRuled = true): string[] {
  const all = view.detailLines(width);
  const isRuled = alwaysRuled || all.length > height;
  const room = Math.max(1, isRuled ? height - 1 : height);
  view.detailEnd = Math.max(0, all.length - room);
  view.detailTop = clamp(view.detailTop, 0, view.detailEnd);
  const shown = paintLines(all.slice(view.detailTop, view.detailTop + room));
  if (!isRuled) return shown;
  const place = all.length > room ? ` ${view.detailTop + 1}–${view.detailTop + room} of ${all.length} · pgup pgdn` : "";
  const rule = theme.faint("─".repeat(Math.max(0, width - place.length))) + theme.muted(place);
  return alwaysRuled ? [rule, ...shown] : [...shown, rule];
}
