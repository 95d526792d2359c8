/** Looks through the whole session, folded output included, from the end backwards. */

import type { Item } from "../../../ui/conversation.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { joinWithDots, pad, paintHint } from "../../../ui/terminal/lines.ts";
import { theme } from "../../../ui/terminal/theme.ts";
import { type Component, Input, parseKey, sliceByColumn, visibleWidth } from "../../../ui/terminal/tui.ts";
import { canOpen, textOf } from "./draw.ts";
import type { TranscriptView } from "./transcript.ts";

/** An item, and which of its matching lines. */
interface Match {
  item: Item;
  nth: number;
}

export class TranscriptSearch implements Component {
  readonly #input = new Input();
  #query = "";
  /** The latest first. */
  #matches: Match[] = [];
  #at = 0;
  #currentLine = -1;
  /** The item that was opened only to show a match. */
  #opened: Item | undefined;

  constructor(
    context: TerminalContext,
    private readonly transcript: TranscriptView,
    private readonly onClose: () => void,
  ) {
    transcript.decorate = (item, lines) => this.#marked(item, lines);
    if (transcript.conversation.earlier !== null)
      context.attempt(() => transcript.readAll().then(() => this.#find(this.#at)));
  }

  set focused(focused: boolean) {
    this.#input.focused = focused;
  }

  close() {
    this.#query = "";
    this.onClose();
  }

  handleInput(data: string) {
    const key = parseKey(data) ?? "";
    if (key === "escape") return this.close();
    if (["enter", "up", "ctrl+s", "ctrl+f"].includes(key)) return this.#show(this.#at + 1);
    if (["shift+enter", "down"].includes(key)) return this.#show(this.#at - 1);
    this.#input.handleInput(data);
    this.#input.setValue(this.#input.getValue().replace(/\p{Cc}/gu, ""));
    const query = this.#input.getValue().toLowerCase();
    if (query === this.#query) return;
    this.#query = query;
    this.#find(0);
  }

  #hasQuery = (line: string) => line.toLowerCase().includes(this.#query);

  #find(at: number) {
    const matchesIn = (item: Item) => {
      const text = textOf(item);
      const lines = this.#hasQuery(text) ? text.split("\n").filter(this.#hasQuery) : [];
      return lines.map((_, nth) => ({ item, nth }));
    };
    this.#matches = this.#query.trim() ? this.transcript.conversation.items.flatMap(matchesIn).reverse() : [];
    this.#show(at);
  }

  #show(at: number) {
    const { transcript } = this;
    this.#at = (at + this.#matches.length) % Math.max(1, this.#matches.length);
    const { item, nth = 0 } = this.#matches[this.#at] ?? {};
    if (!item) return;
    if (this.#opened) transcript.toggle(this.#opened);
    this.#opened = undefined;

    const matchingLines = () =>
      transcript
        .linesOf(item, transcript.conversation.items.lastIndexOf(item), transcript.list.width)
        .flatMap((line, index) => (this.#hasQuery(Bun.stripANSI(line)) ? index : []));
    const inItem = this.#matches.filter((match) => match.item === item).length;
    if (matchingLines().length < inItem && canOpen(item) && !transcript.isOpen(item)) {
      transcript.toggle(item);
      this.#opened = item;
    }
    // Words that wrapping has parted are on no one line.
    const lines = matchingLines();
    this.#currentLine = lines[nth] ?? lines.at(-1) ?? 0;
    transcript.list.show({ item, line: this.#currentLine - (transcript.list.viewportHeight >> 1) });
  }

  #marked(item: Item, lines: readonly string[]): readonly string[] {
    if (!this.#query.trim()) return lines;
    const wanted = new RegExp(RegExp.escape(this.#query), "giu");
    return lines.map((line, index) => {
      const bare = Bun.stripANSI(line);
      const isCurrent = item === this.#matches[this.#at]?.item && index === this.#currentLine;
      return [...bare.matchAll(wanted)].reduceRight((marked, { 0: text, index: at }) => {
        const [from, width] = [visibleWidth(bare.slice(0, at)), visibleWidth(text)];
        const mark = (isCurrent ? theme.inverse : theme.underline)(theme.yellow(text));
        return sliceByColumn(marked, 0, from) + mark + sliceByColumn(marked, from + width, Infinity);
      }, line);
    });
  }

  render(width: number): string[] {
    const { length } = this.#matches;
    const count = !this.#query.trim() ? "" : length > 0 ? `${this.#at + 1} of ${length}` : "no match";
    const room = Math.max(4, width - 9 - count.length);
    const field = sliceByColumn(this.#input.render(room + 2)[0] ?? "", 2, room);
    const hints = joinWithDots(["↑ earlier", "↓ later", "esc closes"].map(paintHint));
    return [
      theme.faint("─".repeat(width)),
      `${theme.blue("Search")}  ${pad(field, room)}${theme.muted(count)}`,
      `${theme.faint("─")} ${hints} ${theme.faint("─".repeat(Math.max(0, width - 3 - visibleWidth(hints))))}`,
    ];
  }

  invalidate() {}
}
