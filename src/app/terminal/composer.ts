/** The field in which the user types, and its completion menu. It works before the runtime has loaded. */

import { plainLine } from "../../ui/plain.ts";
import type { Completion, CompletionSource } from "../../ui/terminal/context.ts";
import { clean, cut, pad } from "../../ui/terminal/lines.ts";
import { asIs, theme } from "../../ui/terminal/theme.ts";
import { asPaste, CURSOR_MARKER, Editor, isPaste, matchesKey, type TUI } from "../../ui/terminal/tui.ts";

const BACKSPACE = "\x7f";
/** The editor turns tabs into spaces, which would break a pasted Makefile. In the draft this stands for one. */
const TAB = "\u2409";
/** The editor lays out the whole draft for every frame, so longer text is folded as a long paste is. */
const MAX_UNFOLDED_CHARS = 20_000;
const MAX_HISTORY = 1_000;
/** Below the length at which the store cuts a request, so that nothing comes back incomplete. */
const MAX_HISTORY_CHARS = 10_000;

/** A character that is no letter, at a word's start, and the rest of that word. */
const TOKEN_AT_END = /(?<=^|[\s([])([^\s\p{L}\p{N}([])("[^"]*|\S*)$/u;

/** The editor's own menu is not used: Enter would choose from it while it is out of date. */
const NO_MENU = { selectedPrefix: asIs, selectedText: asIs, description: asIs, scrollInfo: asIs, noMatch: asIs };

const forDraft = (text: string) => clean(text.replace(/\r\n?/g, "\n").replaceAll("\t", TAB));

export interface Draft {
  text: string;
  /** As it stood on the screen, with long pastes folded. */
  shown: string;
  /** It was sent with Tab, and waits until the run has finished. */
  isQueued?: boolean;
}

export class Composer extends Editor {
  /** Gets each key first, and returns whether it took it. */
  onKey: (data: string) => boolean = () => false;
  /** The same, for the dock. It comes before `onKey`. */
  intercept: (data: string) => boolean = () => false;
  /** May rewrite what is pasted. */
  onPaste: (text: string) => string = asIs;
  /** Whether Tab queues the draft, where it has nothing to complete. */
  queues = () => false;
  placeholder = () => "";
  /** By trigger. The source for `/` gets the whole first line up to the caret. */
  readonly sources = new Map<string, CompletionSource>();
  readonly #menu = new CompletionMenu(() => this.tui.requestRender());
  readonly #unsent: Draft[] = [];
  #send = (draft: Draft) => void this.#unsent.push(draft);
  /** The latest first. */
  #history: string[] = [];

  constructor(tui: TUI) {
    super(tui, { borderColor: theme.faint, selectList: NO_MENU }, { paddingX: 2 });
  }

  /** The listener also gets whatever was sent before there was one. */
  onSend(listener: (draft: Draft) => void) {
    this.#send = (draft) => void listener(draft);
    for (const draft of this.#unsent.splice(0)) listener(draft);
  }

  get isEmpty() {
    return this.getText() === "";
  }

  get draft() {
    return this.getExpandedText().replaceAll(TAB, "\t");
  }

  set draft(text: string) {
    const isLong = text.length > MAX_UNFOLDED_CHARS;
    this.setText(isLong ? "" : forDraft(text));
    if (isLong) super.handleInput(asPaste(forDraft(text)));
    this.#menu.show(undefined);
  }

  /** `texts` are newer than those that it has, or with `areOlder` older. The latest comes first. */
  remember(texts: string[], areOlder = false) {
    const fit = texts.filter((text) => text.trim() && text.length <= MAX_HISTORY_CHARS).map(forDraft);
    const all = areOlder ? [...this.#history, ...fit] : [...fit, ...this.#history];
    this.#history = [...new Set(all)].slice(0, MAX_HISTORY);
    for (const text of (areOlder ? this.#history : fit).toReversed()) this.addToHistory(text);
  }

  override isShowingAutocomplete() {
    return this.#menu.isOpen;
  }

  override handleInput(data: string) {
    if (this.#menu.isOpen ? this.#menuTakes(data) : this.intercept(data)) return;
    if (this.onKey(data)) return;
    if (matchesKey(data, "tab") && !this.#menu.isLoading && this.#queue()) return;
    const isSearching = this.#menu.choices?.kind === "history";
    const before = this.getText();
    this.onSubmit = (text) => this.#send({ text: text.replaceAll(TAB, "\t"), shown: before });

    super.handleInput(isPaste(data) ? asPaste(forDraft(this.onPaste(data.slice(6, -6)))) : data);

    // What is pasted or recalled is not being typed, and a menu would take the arrows.
    const wasTyped =
      this.getText() !== before && !isPaste(data) && !matchesKey(data, "up") && !matchesKey(data, "down");
    if (isSearching || matchesKey(data, "ctrl+r")) this.#menu.show(this.#historyMatches());
    else this.#menu.show(wasTyped || matchesKey(data, "tab") ? this.#completions() : undefined);
  }

  #queue(): boolean {
    const draft = { text: this.draft.trim(), shown: this.getText(), isQueued: true };
    if (!draft.text || !this.queues()) return false;
    this.draft = "";
    this.#send(draft);
    return true;
  }

  #menuTakes(data: string): boolean {
    const menu = this.#menu;
    if (matchesKey(data, "escape")) menu.show(undefined);
    else if (matchesKey(data, "up") || matchesKey(data, "ctrl+p")) menu.move(-1);
    else if (matchesKey(data, "down") || matchesKey(data, "ctrl+n") || matchesKey(data, "ctrl+r")) menu.move(1);
    else if (!matchesKey(data, "tab")) return matchesKey(data, "enter") && this.#enterOnlyChooses();
    else if (!(menu.isWhole && this.#queue())) this.#choose();
    return true;
  }

  /** Enter sends what is already whole. It runs a command that was begun or picked, never one that merely holds the word. */
  #enterOnlyChooses(): boolean {
    const { choices, selected, wasMoved } = this.#menu;
    if (!choices) return false;
    const { kind, typed } = choices;
    if (kind === "command" && (wasMoved || selected?.value.startsWith(typed.toLowerCase()))) this.#choose();
    if (kind === "command" || (kind === "token" && (!selected || selected.value === typed))) return false;
    this.#choose();
    return true;
  }

  #choose() {
    const { choices, selected } = this.#menu;
    if (choices?.kind === "history") this.draft = selected?.value ?? this.draft;
    if (!choices || !selected || choices.kind === "history") return;

    const start = this.getCursor().col - choices.typed.length;
    while (this.getCursor().col > start) super.handleInput(BACKSPACE);
    const rest = this.getLines()[this.getCursor().line]?.slice(start) ?? "";
    const goesOn = selected.value.endsWith("/");
    const needsSpace = choices.kind === "token" && !goesOn && !rest.startsWith(" ");
    this.insertTextAtCursor(forDraft(selected.value) + (needsSpace ? " " : ""));
    this.#menu.show(goesOn ? this.#completions() : undefined);
  }

  #completions(): Choices | undefined {
    const { line, col } = this.getCursor();
    const before = this.getLines()[line]?.slice(0, col) ?? "";
    const [typed = "", trigger = "", query = ""] = TOKEN_AT_END.exec(before) ?? [];
    const source = trigger === "/" ? undefined : this.sources.get(trigger);
    if (source) return { kind: "token", typed, items: source(query) };
    if (line > 0 || !before.startsWith("/")) return undefined;
    return { kind: "command", typed: before, items: this.sources.get("/")?.(before) ?? [] };
  }

  #historyMatches(): Choices {
    const words = this.getText().toLowerCase().split(/\s+/);
    const found = this.#history.filter((text) => words.every((word) => text.toLowerCase().includes(word)));
    return { kind: "history", typed: "", items: found.slice(0, 100).map((text) => ({ value: text, label: text })) };
  }

  override render(width: number) {
    // The editor cannot wrap a wide character into a single column.
    const [top = "", first = "", ...rest] = super.render(Math.max(width, 8));
    const mark = this.getText().startsWith("!") ? theme.magenta("›") : theme.orange("›");
    const placeholder = this.isEmpty ? theme.muted(this.placeholder()) : "";
    const line = placeholder ? `  ${this.focused ? CURSOR_MARKER : ""}${placeholder}` : first;
    return [top, mark + line.slice(1), ...rest, ...this.#menu.render(width, this.tui.terminal.rows >> 2)];
  }
}

// The list under the composer: completions, or the matches of a search through the history.

const MAX_ROWS = 8;

interface Choices {
  kind: "command" | "token" | "history";
  /** What a choice replaces. But for the history, it ends at the caret. */
  typed: string;
  items: Completion[] | Promise<Completion[]>;
}

class CompletionMenu {
  choices: Choices | undefined;
  /** Whether the person has moved through the list. */
  wasMoved = false;
  #items: Completion[] = [];
  /** The last list stays in sight until the next has come, so that it does not flicker. It cannot be chosen from. */
  #isStale = false;
  #at = 0;

  constructor(private readonly onArrival: () => void) {}

  get isOpen() {
    return this.#items.length > 0 || this.choices?.kind === "history";
  }

  get selected(): Completion | undefined {
    return this.#isStale ? undefined : this.#items[this.#at];
  }

  get isLoading() {
    return this.#isStale;
  }

  /** Whether choosing would add nothing to a command that has been typed. */
  get isWhole() {
    return this.choices?.kind === "command" && this.selected?.value.trim() === this.choices.typed;
  }

  show(choices: Choices | undefined) {
    this.choices = choices;
    this.#isStale = true;
    const fill = (items: Completion[]) => {
      if (this.choices !== choices) return;
      [this.#items, this.#at, this.#isStale, this.wasMoved] = [items, 0, false, false];
      this.onArrival();
    };
    const items = choices?.items ?? [];
    if (Array.isArray(items)) fill(items);
    else items.then(fill, () => fill([]));
  }

  move(by: 1 | -1) {
    this.#at = (this.#at + by + this.#items.length) % Math.max(1, this.#items.length);
    this.wasMoved = true;
  }

  render(width: number, room: number): string[] {
    const height = Math.max(1, Math.min(MAX_ROWS, room));
    const first = Math.max(0, Math.min(this.#at - (height >> 1), this.#items.length - height));
    const shown = this.#items.slice(first, first + height);
    const labelWidth = Math.max(0, ...shown.map(({ label }) => Bun.stringWidth(plainLine(label, width))));
    const rows = shown.map(({ label, description = "" }, index) => {
      const name = pad(plainLine(label, width), Math.min(labelWidth, width >> 1));
      const lead = first + index === this.#at ? theme.blue(`› ${theme.bold(name)}`) : `  ${name}`;
      return cut(`${lead}  ${theme.muted(plainLine(description, width))}`.trimEnd(), width);
    });
    const place = this.#items.length > 0 ? `${this.#at + 1} of ${this.#items.length}` : "no match";
    if (this.choices?.kind === "history") rows.push(theme.muted(`  History: ${place} · type to search`));
    else if (shown.length < this.#items.length) rows.push(theme.muted(`  ${place}`));
    return rows.length > 0 ? [...rows, theme.faint("─".repeat(width))] : [];
  }
}
