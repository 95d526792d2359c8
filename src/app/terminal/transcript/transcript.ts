/** The conversation on screen: which items are open, what has been drawn, and reading further into the past. */

import { Conversation, type Item } from "../../../ui/conversation.ts";
import type { TerminalContext } from "../../../ui/terminal/context.ts";
import { Markdown } from "../../../ui/terminal/markdown.ts";
import type { TuiAltScreen } from "../../../ui/terminal/tui.ts";
import { canOpen, drawItem, isStep } from "./draw.ts";
import { VirtualList } from "./virtual-list.ts";
import { drawWelcome } from "./welcome.ts";

export const PAGE_ENTRIES = 200;
/** The screen's narrowest layout. On less, lines are cut. */
const MIN_WIDTH = 16;

const WELCOME = { kind: "welcome" } as const;
type Shown = Item | typeof WELCOME;

export class TranscriptView {
  conversation = new Conversation();
  readonly list: VirtualList<Shown>;
  /** May restyle an item's lines, as a search does. */
  decorate: (item: Item, lines: readonly string[]) => readonly string[] = (_item, lines) => lines;
  /** The part of the latest reply that the dock shows. */
  lifted = "";
  #opensAll = false;
  /** Those that are not as `#opensAll` says. */
  readonly #toggled = new Set<Item>();
  readonly #drawn = new Map<Shown, { key: string; lines: readonly string[]; markdown: Markdown }>();
  #reading: Promise<void> | undefined;

  constructor(
    private readonly context: TerminalContext,
    tui: TuiAltScreen,
  ) {
    this.list = new VirtualList<Shown>(tui, {
      items: () =>
        this.conversation.items.every(({ kind }) => kind === "note")
          ? [WELCOME, ...this.conversation.items]
          : this.conversation.items,
      draw: (item, index, width) =>
        item.kind === "welcome"
          ? drawWelcome(context.session.settings, width, tui.terminal.rows, context.welcomeLines)
          : this.decorate(item, this.linesOf(item, index, width)),
      mounted: (items) => {
        for (const gone of new Set(this.#drawn.keys()).difference(new Set(items))) this.#drawn.delete(gone);
      },
      needEarlier: (all) => {
        if (all) context.attempt(() => this.#showStart());
        else if (this.conversation.earlier !== null && !this.#reading) context.attempt(() => this.#readEarlier());
      },
      click: (item) => item.kind !== "welcome" && canOpen(item) && this.toggle(item),
      invalidate: () => this.#drawn.clear(),
    });
  }

  replace(conversation: Conversation) {
    this.conversation = conversation;
    this.#toggled.clear();
    this.list.scrollToEnd();
  }

  isOpen(item: Item) {
    return this.#opensAll !== this.#toggled.has(item);
  }

  toggle(item: Item) {
    if (!this.#toggled.delete(item)) this.#toggled.add(item);
    return true;
  }

  toggleAll() {
    this.#opensAll = !this.#opensAll;
    this.#toggled.clear();
  }

  linesOf(item: Item, index: number, width: number): readonly string[] {
    const isOpen = this.isOpen(item);
    const before = this.conversation.items[index - 1];
    const hasGap = !isStep(item) || !isStep(before) || (before?.kind === "call" && !!before.details?.diff);
    const isLifted = this.lifted !== "" && item === this.conversation.items.findLast(({ kind }) => kind === "reply");
    const key = [item.revision, width, isOpen, hasGap, isLifted].join();
    const known = this.#drawn.get(item);
    if (known?.key === key) return known.lines;

    const markdown = known?.markdown ?? new Markdown();
    const folder = this.context.session.workingDirectory;
    const shown = isLifted && item.kind === "reply" ? { ...item, text: item.text.replace(this.lifted, "") } : item;
    const own = drawItem(shown, { width: Math.max(MIN_WIDTH, width), isOpen, folder, markdown });
    const lines = hasGap && own.length > 0 ? ["", ...own] : own;
    this.#drawn.set(item, { key, lines, markdown });
    return lines;
  }

  /** A page at a time, with keys and frames between. */
  async readAll() {
    while (this.conversation.earlier !== null) {
      await this.#readEarlier();
      await new Promise(setImmediate);
    }
  }

  async #showStart() {
    await this.readAll();
    const [item] = this.conversation.items;
    if (item) this.list.show({ item, line: 0 });
  }

  async #readEarlier() {
    const { conversation, context } = this;
    const before = conversation.earlier;
    if (before === null) return;
    this.#reading ??= context.client
      .call("sessions.get", { sessionId: context.session.sessionId, before, limit: PAGE_ENTRIES })
      .then((page) => conversation.addEarlier(page))
      .catch((error) => {
        // A page that cannot be read is not asked for again at every frame.
        conversation.earlier = null;
        throw error;
      })
      .finally(() => {
        this.#reading = undefined;
      });
    await this.#reading;
  }
}
