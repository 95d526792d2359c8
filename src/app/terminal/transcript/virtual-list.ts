/**
 * Scrolls a list of any length, while only the few screens around the viewport are mounted. A position is kept as an
 * item and a line in it, so it holds when items come before it, open, or wrap anew.
 */
import { type Component, ScrollView, type TuiAltScreen, type TuiMouseEvent } from "../../../ui/terminal/tui.ts";

const MARGIN_SCREENS = 3;
/** A selection is kept by line number, so the window stands still for it, up to this size. */
const MAX_SELECTING_LINES = 5_000;

interface ListSource<Item> {
  items(): readonly Item[];
  /** It is asked at every frame, so it should keep what it has drawn. */
  draw(item: Item, index: number, width: number): readonly string[];
  /** Told which items are mounted. */
  mounted(items: Item[]): void;
  /** The window has reached the first item. With `all`, the person asked for the very start. */
  needEarlier(all: boolean): void;
  /** Returns whether it changed anything. */
  click(item: Item): boolean;
  invalidate(): void;
}

interface Position<Item> {
  item: Item;
  line: number;
}

export class VirtualList<Item> extends ScrollView {
  #rows: { item: Item; top: number; lines: readonly string[] }[] = [];
  /** As last drawn. */
  width = 80;

  constructor(
    private readonly tui: TuiAltScreen,
    private readonly source: ListSource<Item>,
  ) {
    const content: Component = {
      render: (width) => {
        this.width = width;
        this.#mount(this.isFollowingEnd ? undefined : this.#positionAt(this.scrollTop));
        return this.#rows.flatMap(({ lines }) => lines);
      },
      handleMouse: (event) => this.#click(event),
      invalidate: () => source.invalidate(),
    };
    super(content, { follow: "end", primary: true });
  }

  /** Puts that line at the top, or with a negative one that far above the item. */
  show(position: Position<Item>) {
    this.#mount(position);
    this.tui.requestRender();
  }

  override scrollBy(lines: number) {
    const left = super.scrollBy(lines);
    const position = this.#positionAt(this.scrollTop);
    if (position) this.show(position);
    return left;
  }

  override scrollToStart() {
    const [item] = this.source.items();
    if (item !== undefined) this.show({ item, line: 0 });
    this.source.needEarlier(true);
  }

  override scrollToEnd() {
    super.scrollToEnd();
    this.tui.requestRender();
  }

  #positionAt(row: number): Position<Item> | undefined {
    const found = this.#rows.findLast(({ top }) => top <= row);
    return found && { item: found.item, line: row - found.top };
  }

  #click({ type, button, y }: TuiMouseEvent) {
    const [clicked, top] = [this.#positionAt(y), this.#positionAt(this.scrollTop)];
    const end = this.#rows.at(-1);
    if (type !== "click" || button !== "left" || !clicked || !top || !end || y >= end.top + end.lines.length) return;
    if (!this.source.click(clicked.item)) return;
    // What was clicked stays under the pointer.
    this.show(top.item === clicked.item ? { item: top.item, line: 0 } : top);
    return { handled: true };
  }

  /** Around a position, or at the end. */
  #mount(position: Position<Item> | undefined) {
    const { source, tui } = this;
    const items = source.items();
    const found = position ? items.lastIndexOf(position.item) : -1;
    const at = found < 0 ? items.length : found;
    const linesOf = (index: number) => source.draw(items[index] as Item, index, this.width);
    const line = position && found >= 0 ? Math.min(position.line, linesOf(at).length) : 0;

    const margin = MARGIN_SCREENS * tui.terminal.rows;
    let [from, to] = [at, at];
    for (let above = line; from > 0 && above < margin; ) above += linesOf(--from).length;
    for (let below = -line; to < items.length && below < margin + tui.terminal.rows; ) below += linesOf(to++).length;
    [from, to] = this.#keepingSelection(items, from, to, at);

    let height = 0;
    this.#rows = items.slice(from, to).map((item, index) => {
      const lines = linesOf(from + index);
      height += lines.length;
      return { item, top: height - lines.length, lines };
    });
    source.mounted(this.#rows.map(({ item }) => item));
    if (from === 0) source.needEarlier(false);

    this.updateLayout(height, this.viewportHeight, () => tui.requestRender());
    const top = found < 0 ? height : (this.#rows[at - from]?.top ?? 0) + line;
    if (position) this.scrollTo(top, { disableFollow: to < items.length });
  }

  #keepingSelection(items: readonly Item[], from: number, to: number, at: number): [from: number, to: number] {
    const [first, last] = [this.#rows[0], this.#rows.at(-1)];
    if (!first || !last || !this.tui.hasActiveSelection()) return [from, to];
    const kept = items.lastIndexOf(first.item);
    const isNear = kept >= 0 && kept <= at && from <= kept + this.#rows.length && last.top < MAX_SELECTING_LINES;
    if (isNear && (from >= kept || this.scrollTop > 0))
      return [kept, Math.max(to, Math.min(items.length, kept + this.#rows.length))];
    this.tui.resetTextSelection();
    return [from, to];
  }
}
