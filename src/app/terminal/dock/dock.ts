/**
 * Shows a card, and decides whether a key is meant for it. No letter answers a card, and Enter does so only when the
 * card has held the keys for a moment in which nothing was typed. A draft keeps the keys until Tab hands them over.
 */
import type { Context } from "../context.ts";
import { cut, dotted, paintHint } from "../lines.ts";
import { theme } from "../theme.ts";
import { type Component, parseKey, type TuiMouseEvent } from "../tui/index.ts";
import { BLANK, type Card, type Row } from "./card.ts";
import { joinFitting } from "./cells.ts";

/** Longer than the pause between two keys of a sentence, or the two halves of a double click. */
export const QUIET_MS = 400;
/** The heading and the hints. */
const OWN_ROWS = 2;
const ONLY_MOVES = /^(shift\+)?(up|down|left|right)$|^page|^ctrl\+(home|end)$/;

interface Shown {
  card: Card;
  /** Beside the title: who asks, and how many wait. */
  aside: string;
}

export class Dock implements Component {
  #shown: Shown | undefined;
  #rows: Row[] = [];
  /** `draft` gives the keys back when it is sent or cleared; `composer` was asked for, and keeps them. */
  #holder: "card" | "draft" | "composer" = "card";
  #isReady = false;
  #readying: Timer | undefined;
  #firstDrawnAt: number | undefined;

  constructor(private readonly context: Context) {}

  /** While all of a card is in view, PageUp and its like scroll the transcript. */
  get capturesViewportInput() {
    return this.#shown?.card.overflows ?? false;
  }

  show(shown: Shown | undefined) {
    const isNew = shown?.card !== this.#shown?.card;
    this.#shown = shown;
    this.context.render();
    if (!isNew) return;
    this.#firstDrawnAt = undefined;
    this.#hand(this.context.draft === "" ? "card" : "draft");
  }

  /** The screen sets this, also when a page that covered the dock closes. */
  set focused(_: boolean) {
    this.#awaitQuiet();
  }

  #hand(holder: "card" | "draft" | "composer") {
    this.#holder = holder;
    this.#awaitQuiet();
    this.context.setDock(this.#shown && this, { focus: holder === "card" });
  }

  /** The wait starts at the next frame, since keys typed while the screen was busy are read only then. */
  #awaitQuiet() {
    clearTimeout(this.#readying);
    this.#readying = undefined;
    this.#isReady = false;
  }

  /** Gets the composer's keys first. */
  takesFromComposer(data: string): boolean {
    const takes = this.#shown !== undefined && this.#holder !== "card" && parseKey(data) === "tab";
    if (takes) this.#hand("card");
    return takes;
  }

  /** Looked at in each frame, since a draft can go in many ways: sent, completed as a command, deleted or replaced. */
  #followDraft() {
    const hasDraft = this.context.draft !== "";
    if (this.#holder === "composer" && hasDraft) this.#holder = "draft";
    if (this.#holder === "draft" && !hasDraft) queueMicrotask(() => this.#hand("card"));
  }

  handleInput(data: string) {
    const key = parseKey(data) ?? "";
    const card = this.#shown?.card;
    card?.unhover?.();
    if (key === "tab") return this.#hand("composer");
    if ((this.#isReady || ONLY_MOVES.test(key)) && card?.press(key, data)) return;

    this.#awaitQuiet();
    if (key === "enter") return;
    const { draft } = this.context;
    this.context.typeInComposer(data);
    if (this.context.draft !== draft) this.#hand("draft");
  }

  handleMouse({ type, button, x, y, shift, wheelDelta = 0 }: TuiMouseEvent) {
    const targets = this.#rows[y]?.targets?.filter(({ from, to }) => from <= x && x < to) ?? [];
    if (type === "move") {
      this.#shown?.card.unhover?.();
      for (const target of targets) target.hover?.();
      return { handled: true, render: true };
    }
    const wheel = type === "wheel" && targets.find((target) => target.wheel)?.wheel;
    if (wheel) wheel(wheelDelta, shift);
    const click = button === "left" && targets.find((target) => target.click)?.click;
    if (click && type === "click" && performance.now() - (this.#firstDrawnAt ?? Infinity) >= QUIET_MS) {
      if (this.#holder !== "card") this.#hand("card");
      this.#isReady = true;
      click();
    }
    return wheel || click ? { handled: true } : undefined;
  }

  render(width: number): string[] {
    if (!this.#shown) return [];
    this.#followDraft();
    const { card, aside } = this.#shown;
    const hasFocus = this.#holder === "card";
    this.#firstDrawnAt ??= performance.now();
    if (hasFocus) this.#readying ??= setTimeout(() => this.#becomeReady(), QUIET_MS);

    // On a small screen the roster gives way, or there would be no room to read what is asked.
    const height = Math.max(this.context.dockHeight(), Math.floor(this.context.tui.terminal.rows / 2));
    const rows = card.draw({ width, height: height - OWN_ROWS, hasFocus });
    const hints = hasFocus ? (this.#isReady ? card.hints() : []) : ["tab moves the keys here"];
    const footer = `  ${dotted(
      joinFitting(hints, " · ", width - 2)
        .split(" · ")
        .map(paintHint),
    )}`;
    const gap = rows.length + OWN_ROWS < height ? [BLANK] : [];
    this.#rows = [...gap, { text: heading(card, aside, width) }, ...rows, { text: footer }];
    return this.#rows.map(({ text }) => cut(text, width));
  }

  #becomeReady() {
    this.#isReady = true;
    this.context.render();
  }

  invalidate() {
    this.#shown?.card.invalidate?.();
  }
}

function heading({ title, color }: Card, aside: string, width: number): string {
  const words = cut(`${color(theme.bold(title))}${aside && theme.muted(` · ${aside}`)}`, width - 4);
  return `${color("─")} ${words} ${color("─".repeat(Math.max(0, width - 3 - Bun.stringWidth(words))))}`;
}
