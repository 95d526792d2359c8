/** One open page: what it listed, the filter, the selection and that row's detail. */
import { messageOf } from "../../../lib/errors.ts";
import { clamp } from "../../../ui/terminal/card.ts";
import { inTerminalWords } from "../../../ui/terminal/messages.ts";
import type { Listing, Page, Row } from "../../../ui/terminal/page.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { Input } from "../../../ui/terminal/tui.ts";
import { type ListLine, measure, type WrappedLine, withHeadings, wrap } from "./layout.ts";

export class PageView {
  /** Undefined until the first load is done. */
  listing: Listing | undefined;
  columns = measure([]);
  readonly input = new Input({ prompt: "", placeholder: "Type to filter", placeholderStyle: theme.muted });
  filter = "";
  rows: Row[] = [];
  lines: ListLine[] = [];
  selected: Row | undefined;
  listWidth = 0;
  listTop = 0;
  detailTop = 0;
  /** The last value that `detailTop` can have, as the detail was last drawn. */
  detailEnd = 0;
  /** Whether the detail has the whole screen. */
  isReading = false;
  /** Resolves when the rows agree with the filter. */
  loaded = Promise.resolve();

  #wrapped: { width: number; lines: WrappedLine[] } | undefined;
  #isLoadQueued = false;

  constructor(
    readonly page: Page,
    private readonly onChange: () => void,
  ) {}

  /** However many calls come during a load, one more load follows it. */
  reload() {
    if (this.#isLoadQueued) return;
    this.#isLoadQueued = true;
    this.loaded = this.loaded.then(async () => {
      this.#isLoadQueued = false;
      try {
        this.listing = await this.page.load(this.filter);
      } catch (error) {
        this.listing = { rows: [], summary: [{ text: inTerminalWords(messageOf(error)), tone: "warning" }] };
      }
      this.columns = measure(this.listing.rows);
      this.#narrow(this.selected?.id ?? this.listing.start, this.selected && this.rows.indexOf(this.selected));
      this.onChange();
    });
  }

  /** For a row that has just been made, which the filter might hide. */
  reloadOn(rowId: string) {
    this.input.setValue("");
    this.filter = "";
    this.reload();
    this.loaded = this.loaded.then(() => this.#narrow(rowId));
  }

  typeInFilter(data: string) {
    if (this.page.filter === "none") return;
    this.input.handleInput(data);
    const filter = this.input.getValue().trim();
    if (filter === this.filter) return;
    this.filter = filter;
    this.isReading = false;
    this.#narrow(undefined);
    if (this.page.filter === "own") this.reload();
  }

  /**
   * A row stays if it has every word, and the first whose label starts with the filter is selected. If the kept row has
   * gone from `keptAt`, its neighbour is selected, so that the next key does not act on a row far away.
   */
  #narrow(keptId: string | undefined, keptAt?: number) {
    const filter = this.page.filter === "own" ? "" : this.filter.toLowerCase();
    const all = this.listing?.rows ?? [];
    const words = filter.split(/\s+/);
    const hasWords = ({ label, about, note, subtitle, group, keywords }: Row) => {
      const text = [label, about, note, subtitle, group, keywords].join(" ").toLowerCase();
      return words.every((word) => text.includes(word));
    };
    this.rows = filter ? all.filter(hasWords) : all;
    this.lines = withHeadings(this.rows);
    const neighbour = keptAt === undefined ? undefined : (this.rows[keptAt] ?? this.rows.at(-1));
    const kept = this.rows.find(({ id }) => id === keptId) ?? neighbour;
    this.select(kept ?? this.rows.find(({ label }) => label.toLowerCase().startsWith(filter)) ?? this.rows[0]);
  }

  move(steps: number) {
    const at = this.selected ? this.rows.indexOf(this.selected) : 0;
    this.select(this.rows[clamp(at + steps, 0, this.rows.length - 1)]);
  }

  select(row: Row | undefined) {
    if (row === this.selected) return;
    const isOther = row?.id !== this.selected?.id;
    if (isOther) this.detailTop = 0;
    if (row?.isLog && (isOther || this.detailTop >= this.detailEnd)) this.detailTop = Infinity;
    this.selected = row;
    this.#wrapped = undefined;
  }

  scrollDetail(steps: number) {
    this.detailTop = clamp(Math.min(this.detailTop, this.detailEnd) + steps, 0, this.#wrapped?.lines.length ?? 0);
  }

  detailLines(width: number): WrappedLine[] {
    const row = this.selected;
    if (this.#wrapped?.width !== width)
      this.#wrapped = { width, lines: wrap(row?.detail?.() ?? [row?.about ?? ""], width) };
    return this.#wrapped.lines;
  }

  invalidate() {
    this.#wrapped = undefined;
  }
}
